// A version's rule in words. Only the server applies it.

const MAX_COSTS = 6;

/** Not rounded as probabilities are, since the exact figure is what decides. */
export const exactPercent = (share) => `${Number((100 * share).toPrecision(8))}%`;

export function ruleInWords({ rule, classes }) {
  const unsure = rule.unsure_below && `Unsure if no class reaches ${exactPercent(rule.unsure_below)}.`;
  return [prediction(rule, classes), unsure].filter(Boolean).join(" ");
}

function prediction({ threshold, positive, cost }, classes) {
  if (threshold) return `Threshold: predicts “${positive}” from ${exactPercent(threshold)} up.`;
  if (!cost) return "";
  const named = Object.entries(cost).slice(0, MAX_COSTS);
  const costs = named.map(([name, each]) => `“${name}” costs ${each}`).join(", ");
  const more = Object.keys(cost).length - named.length;
  const rest = more ? ` and ${more} more` : named.length < classes.length ? ", any other 1" : "";
  return `Predicts the greatest probability × cost of a miss. Missing ${costs}${rest}.`;
}
