// A version's rule in words. Only the server applies it.
import { exactPercent } from "./numbers.js";

const MAX_COSTS = 6;

export function ruleInWords(model) {
  const { rule } = model;
  const unsure =
    rule.unsure_below && `Unsure if no class reaches ${exactPercent(rule.unsure_below)}.`;
  return [prediction(rule, model), unsure].filter(Boolean).join(" ");
}

function prediction({ threshold, positive, cost }, { classes, classOf }) {
  const quoted = (label) => `“${classOf(label).title}”`;
  if (threshold)
    return `Threshold: predicts ${quoted(positive)} from ${exactPercent(threshold)} up.`;
  if (!cost) return "";
  const named = Object.entries(cost).slice(0, MAX_COSTS);
  const costs = named.map(([name, each]) => `${quoted(name)} costs ${each}`).join(", ");
  const more = Object.keys(cost).length - named.length;
  const unnamed = named.length < classes.length ? ", any other 1" : "";
  const rest = more ? ` and ${more} more` : unnamed;
  return `Predicts the greatest probability × cost of a miss. Missing ${costs}${rest}.`;
}
