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
    ...features.flatMap((facts, at) => terms(facts, model.features[at]).map((t) => row(...t))),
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

/** Return a row's heading, figures and working for each part of one feature's contributions. */
function terms(facts, { missingness, jointWeight }) {
  const alone = Object.entries(facts.contributions).map(([name, whole]) => [
    name,
    whole - (facts.joint?.[name] ?? 0) - (facts.missingness?.[name] ?? 0),
  ]);
  const rows = [[heading(facts), Object.fromEntries(alone), (name) => likelihood(facts, name)]];
  if (facts.missingness) {
    const state = facts.missing ? "is not measured" : "is measured";
    rows.push([`That ${facts.name} ${state}, weight ${short(missingness.weight)}`, facts.missingness]);
  }
  if (facts.joint && (!facts.missing || facts.scored_value !== undefined)) {
    rows.push([`${facts.name} together with the others, weight ${short(jointWeight)}`, facts.joint]);
  }
  return rows;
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
