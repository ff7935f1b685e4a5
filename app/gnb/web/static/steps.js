// The explanation as a table that can be checked with a calculator.
import { $, element, ifChanged, say, span, swatch } from "./dom.js";
import { short } from "./numbers.js";

const MAX_CLASSES = 5;

export const showSteps = ifChanged((model, explanation) => {
  const total = model.classes.length;
  $("steps").replaceChildren(explanation ? table(model, explanation) : "");
  $("joint-steps").hidden = !model.hasJoint;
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
  const priorAndBias = (name) =>
    `prior ${short(prior[name])}, bias ${short(model.classOf(name).bias)}`;
  const body = [
    row("Log prior and bias", baseline, priorAndBias),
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
function terms(explained, { missingness, jointWeight }, { classes, classOf }) {
  const alone = Object.fromEntries(classes.map(({ name }) => [name, ownTerm(explained, name)]));
  const rows = [[heading(explained), alone, (name) => likelihood(explained, name)]];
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

function ownTerm({ contributions, joint, missingness }, name) {
  const left = contributions[name] - (joint?.[name] ?? 0) - (missingness?.[name] ?? 0);
  return Number(left.toFixed(12)); // or a term of 0 would show as, say, 2.78e-17
}

function likelihood({ type, value, mean, deviation, density, frequency }, name) {
  if (frequency) {
    const power = type === "count" ? ` to the power ${value}` : "";
    return `frequency ${short(frequency[name])}${power}`;
  }
  if (!mean) return "";
  // A mean of 2008.04 must not show as 2008 beside a deviation of 0.8.
  const digits = Math.ceil(Math.log10(Math.abs(mean[name]) / deviation[name])) + 3;
  const shownMean = short(mean[name], Math.max(4, Math.min(digits, 15)));
  const curve = `mean ${shownMean}, deviation ${short(deviation[name])}`;
  return density ? `${curve}, density ${short(density[name])}` : curve;
}
