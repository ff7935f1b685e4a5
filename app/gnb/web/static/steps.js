// The explanation as a table that can be checked with a calculator.
import { $, element, short, span, swatch } from "./dom.js";

const MAX_CLASSES = 5;

export function showSteps(model, { prior, baseline, features, scores, probabilities }) {
  const classes = model.classes
    .toSorted((a, b) => scores[b.name] - scores[a.name])
    .slice(0, MAX_CLASSES)
    .sort((a, b) => a.at - b.at);
  const row = (heading, terms, working = () => "") =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, heading),
      ...classes.map(({ name }) =>
        element("td", {}, short(terms[name]), span("note", working(name))),
      ),
    );
  const head = ["Term", ...classes.map((each) => swatch(each))].map((cell) =>
    element("th", { scope: "col" }, cell),
  );
  const body = [
    row("Log prior and bias", baseline, (name) => `prior ${short(prior[name])}`),
    ...features.map((facts) =>
      row(heading(facts), facts.contributions, (name) => likelihood(facts, name)),
    ),
    row("Score", scores),
    row("Probability", probabilities),
  ];
  const table = element(
    "table",
    {},
    element("thead", {}, element("tr", {}, ...head)),
    element("tbody", {}, ...body),
  );
  $("steps").replaceChildren(table);
}

function heading({ name, value, missing, scored_value: scored, weight }) {
  const parts = [
    missing ? `${name} not measured` : `${name} = ${value}`,
    scored !== undefined && scored !== value && `scored as ${short(scored)}`,
    weight !== 1 && `weight ${short(weight)}`,
  ];
  return parts.filter(Boolean).join(", ");
}

function likelihood(facts, name) {
  const known = ["mean", "deviation", "density", "frequency"].filter((step) => facts[step]);
  return known.map((step) => `${step} ${short(facts[step][name])}`).join(", ");
}
