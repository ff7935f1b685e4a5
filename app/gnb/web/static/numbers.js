// Numbers as the playground writes them.

export function short(number, digits = 4) {
  const long = number !== 0 && (Math.abs(number) < 1e-3 || Math.abs(number) >= 1e7);
  return long ? number.toExponential(digits - 2) : String(Number(number.toPrecision(digits)));
}

export function percent(share) {
  if (share > 0.999) return ">99.9%";
  return share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

/** Not rounded as probabilities are, since the exact figure is what decides. */
export const exactPercent = (share) => `${Number((100 * share).toPrecision(8))}%`;

/** Whether a difference of scores is large enough to mention. */
export const isClear = (push) => Math.abs(push) >= 0.02;

/** Write a difference of scores as the factor by which it multiplies the odds. */
export function factor(push) {
  const exponent = Math.abs(push) / Math.LN10;
  if (exponent > 999) return `>10${superscript(999)}`;
  if (exponent >= 4) return `×10${superscript(Math.round(exponent))}`;
  const times = 10 ** exponent;
  return `×${Number(times.toPrecision(times < 2 || times >= 100 ? 3 : 2))}`;
}

const superscript = (whole) => String(whole).replace(/\d/g, (digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit]);
