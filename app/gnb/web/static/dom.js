// Elements and numbers for the page. Text goes in as text nodes, never as markup.

export const $ = (id) => document.getElementById(id);

export function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const span = (className, ...children) => element("span", { className }, ...children);

export function coloured(target, colour) {
  target.style.setProperty("--colour", colour);
  return target;
}

export const swatch = ({ title, colour }, text = title) => coloured(span("swatch", text), colour);

/** Show the text, or hide the element if there is none. */
export function say(target, text) {
  if (target.textContent !== text) target.textContent = text;
  target.hidden = !text;
}

/** Return a function that calls `show` only if its arguments are not those of the last call. */
export function ifChanged(show) {
  let last;
  return (...given) => {
    if (last && given.every((each, at) => each === last[at])) return;
    last = given;
    show(...given);
  };
}

export function short(number) {
  const long = number !== 0 && (Math.abs(number) < 1e-3 || Math.abs(number) >= 1e7);
  return long ? number.toExponential(2) : String(Number(number.toPrecision(4)));
}

export function percent(share) {
  if (share > 0.999) return ">99.9%";
  return share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

export const isClear = (push) => Math.abs(push) >= 0.02;

/** Word a difference of scores as the factor by which it multiplies the odds. */
export function factor(push) {
  const digits = Math.abs(push) / Math.LN10;
  if (digits < 4)
    return `×${Number((10 ** digits).toPrecision(digits < 0.3 || digits >= 2 ? 3 : 2))}`;
  const raised = [...Math.min(digits, 999).toFixed(0)].map((digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit]);
  return `${digits > 999 ? ">" : "×"}10${raised.join("")}`;
}
