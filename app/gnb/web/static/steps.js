// The explanation as a table that can be checked with a calculator.
import { $, element, ifChanged, say, span, swatch } from "./dom.js";
import { short } from "./numbers.js";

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
    ...features.flatMap((explained, at) =>
      terms(explained, model.features[at], model).map((t) => row(...t)),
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
function terms(explained, { missingness, jointWeight }, { classOf }) {
  const alone = Object.entries(explained.contributions).map(([name, whole]) => [
    name,
    // Rounded, or a term of 0 would show as what the subtraction leaves, such as 2.78e-17.
    Number((whole - (explained.joint?.[name] ?? 0) - (explained.missingness?.[name] ?? 0)).toFixed(12)),
  ]);
  const rows = [[heading(explained), Object.fromEntries(alone), (name) => likelihood(explained, name)]];
  if (explained.missingness) {
    const state = explained.missing ? "is not measured" : "is measured";
    const frequency = (name) => {
      const rate = missingness.rates[classOf(name).at];
      return `frequency ${short(explained.missing ? rate : 1 - rate)}`;
    };
    const title = `That ${explained.name} ${state}, weight ${short(missingness.weight)}`;
    rows.push([title, explained.missingness, frequency]);
  }
  if (explained.joint && (!explained.missing || explained.scored_value !== undefined)) {
    rows.push([
      `${explained.name} together with the others, weight ${short(jointWeight)}`,
      explained.joint,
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

function likelihood(explained, name) {
  const known = ["mean", "deviation", "density", "frequency"].filter((step) => explained[step]);
  return known.map((step) => `${step} ${short(explained[step][name])}`).join(", ");
}
