// The explanation as a table that can be checked with a calculator.
import { $, element, ifChanged, say, short, span, swatch } from "./dom.js";

const MAX_CLASSES = 5;

export const showSteps = ifChanged((model, explanation) => {
  const total = model.classes.length;
  $("steps").replaceChildren(explanation ? table(model, explanation) : "");
  $("joint-steps").hidden = !model.features.some((each) => each.jointWeight);
  say(
    $("left-out"),
    total > MAX_CLASSES ? `Of ${total} classes, the leading ${MAX_CLASSES} show.` : "",
  );
});

function table(model, explanation) {
  const { prior, baseline, features, scores, probabilities } = explanation;
  const best = model.classOf(explanation.prediction);
  const claim = ({ name, cost }) => scores[name] + Math.log(cost); // only to choose the columns
  const ranked = model.classes.toSorted((a, b) => claim(b) - claim(a));
  const classes = ranked.slice(0, MAX_CLASSES).sort((a, b) => a.at - b.at);
  const row = (heading, terms, working = () => "") =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, heading),
      ...classes.map((each) =>
        // On a narrow screen the cells wrap, so each names its class.
        element("td", {}, cell(terms[each.name]), span("note", working(each.name)), swatch(each)),
      ),
    );
  const head = ["Term", ...classes.map((each) => swatch(each))].map((title) =>
    element("th", { scope: "col" }, title),
  );
  const body = [
    row("Log prior and bias", baseline, (name) => `prior ${short(prior[name])}`),
    ...features.flatMap((facts, at) =>
      terms(facts, model.features[at], model).map((t) => row(...t)),
    ),
  ];
  const foot = [
    row("Score", scores),
    row("Probability", probabilities),
    ...ruleSteps(model, probabilities, best).map((step) => row(...step)),
  ];
  return element(
    "table",
    {},
    element("thead", {}, element("tr", {}, ...head)),
    element("tbody", {}, ...body),
    element("tfoot", {}, ...foot),
  );
}

const cell = (value) => (typeof value === "number" ? short(value) : value);

/** Return the rows that lead from the probabilities to the server's prediction, under a rule. */
function ruleSteps({ rule, classes }, probabilities, best) {
  const byClass = (of) => Object.fromEntries(classes.map((each) => [each.name, of(each)]));
  const prediction = ["Prediction", byClass((each) => (each === best ? "✓" : ""))];
  if (rule.threshold)
    return [["Threshold", byClass(({ threshold }) => String(threshold ?? ""))], prediction];
  if (!rule.cost) return [];
  return [
    ["Cost of a miss", byClass(({ cost }) => cost)],
    ["Probability × cost", byClass(({ name, cost }) => probabilities[name] * cost)],
    prediction,
  ];
}

/** Return a row's heading, figures and working for each part of one feature's contributions. */
function terms(facts, { missingness, jointWeight }, { classOf }) {
  const alone = Object.entries(facts.contributions).map(([name, whole]) => [
    name,
    // Rounded, or a term of 0 would show as what the subtraction leaves, such as 2.78e-17.
    Number((whole - (facts.joint?.[name] ?? 0) - (facts.missingness?.[name] ?? 0)).toFixed(12)),
  ]);
  const rows = [[heading(facts), Object.fromEntries(alone), (name) => likelihood(facts, name)]];
  if (facts.missingness) {
    const state = facts.missing ? "is not measured" : "is measured";
    const frequency = (name) => {
      const rate = missingness.rates[classOf(name).at];
      return `frequency ${short(facts.missing ? rate : 1 - rate)}`;
    };
    const title = `That ${facts.name} ${state}, weight ${short(missingness.weight)}`;
    rows.push([title, facts.missingness, frequency]);
  }
  if (facts.joint && (!facts.missing || facts.scored_value !== undefined)) {
    rows.push([
      `${facts.name} together with the others, weight ${short(jointWeight)}`,
      facts.joint,
    ]);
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
