// The answer and its reasons: the probabilities, and each feature's push for and against.
import { $, coloured, element, ifChanged, say, span, swatch } from "./dom.js";
import { GREY, hasWeight, sides, usualFor } from "./model.js";
import { exactPercent, factor, isClear, percent } from "./numbers.js";
import { ruleInWords } from "./rule.js";

const MAX_CLASSES = 7;
const MAX_PUSHES = 8;

const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0);
const names = (list) =>
  new Intl.ListFormat("en-GB").format(
    list.length > 3 ? [...list.slice(0, 2), `${list.length - 2} more`] : list,
  );

export const showVerdict = ifChanged((model, explanation) => {
  coloured($("verdict"), explanation ? model.classOf(explanation.prediction).colour : "");
  say($("target"), model.about.target ? `Prediction of ${model.about.target}` : "Prediction");
  say($("rule"), ruleInWords(model));
  $("joint-why").hidden = !model.hasJoint;
  if (explanation) showAnswer(model, explanation);
  else for (const part of $("answer").querySelectorAll(".answered")) part.replaceChildren();
});

function showAnswer(model, explanation) {
  const [best, second] = sides(model, explanation);
  say($("prediction"), best.title);
  say($("confidence"), percent(explanation.probabilities[best.name]));
  say($("outlier"), explanation.outlier ? outlierWarning(model, explanation) : "");
  say($("unsure"), explanation.unsure ? unsureWarning(model.rule) : "");
  say($("overruled"), overruled(model, explanation, best));
  say($("balance"), balance(explanation, best, second));
  showProbabilities(model, explanation.probabilities, best, second);
  $("because").textContent = because(explanation, best, second);
  $("sides").replaceChildren(
    swatch(second, `← for ${second.title}`),
    swatch(best, `for ${best.title} →`),
  );
  showPushes(explanation, best, second);
}

const unsureWarning = (rule) => `Unsure: no class reaches ${exactPercent(rule.unsure_below)}.`;

function overruled({ classOf }, { probabilities }, best) {
  const [name, share] = Object.entries(probabilities).reduce((a, b) => (b[1] > a[1] ? b : a));
  if (share <= probabilities[best.name]) return "";
  return `Chosen by the rule. The likeliest class is ${classOf(name).title}, at ${percent(share)}.`;
}

/** Under a rule, the bars together may speak against the prediction. */
function balance({ probabilities, scores }, best, second) {
  if (probabilities[second.name] <= probabilities[best.name]) return "";
  const lead = factor(scores[second.name] - scores[best.name]);
  return `Together these give ${lead} for ${second.title}, which is less than the rule asks of it.`;
}

function outlierWarning(model, { features }) {
  const measured = model.features.filter((_, at) => !features[at].missing);
  const culprits = model.features.filter((_, at) => features[at].outlier);
  const where = culprits.length ? ` in ${names(culprits.map((each) => each.name))}` : "";
  if (!culprits.length && !measured.length) return "Outlier: nothing was measured.";
  if (!culprits.length && !measured.some(hasWeight))
    return "Outlier: nothing that the model gives weight to was measured.";
  const isCombination =
    culprits.length && culprits.every(({ at }) => usualFor(model, features[at]));
  const advice =
    culprits.length && !culprits.some(hasWeight)
      ? "That has no weight, so it does not change the answer, but the model has seen no row like this."
      : "Do not trust this answer.";
  const what = isCombination ? "an unusual combination, above all" : "far from every class";
  return `Outlier: ${what}${where}. ${advice}`;
}

function because(explanation, best, second) {
  const clear = new Set(
    explanation.features.filter(({ push }) => isClear(push)).map(({ name }) => name),
  );
  const [supporting, opposing] = [explanation.supporting, explanation.opposing].map((all) =>
    all.filter((name) => clear.has(name)),
  );
  const speak = (list) => `${names(list)} ${list.length > 1 ? "speak" : "speaks"}`;
  if (!supporting.length)
    return `No feature speaks clearly for ${best.title} over ${second.title}.`;
  const against = opposing.length ? `${speak(opposing)} against` : "no feature speaks against";
  return `${speak(supporting)} for ${best.title} over ${second.title}; ${against}.`;
}

function showProbabilities(model, probabilities, best, second) {
  const classes = model.classes.with(second.at, second);
  const rows = classes.map((each) => ({ ...each, share: probabilities[each.name] }));
  // A few classes keep their places as values change; many are ranked, so that the leaders show.
  const rank = ({ at, share }) => (at === best.at ? 2 : share); // a rule may pick an unlikely one
  if (rows.length > 4) rows.sort((a, b) => rank(b) - rank(a));
  if (rows.length > MAX_CLASSES) {
    const rest = rows.splice(MAX_CLASSES - 1);
    rows.push({ title: `${rest.length} others`, colour: GREY, share: sum(rest, "share") });
  }
  showBars(
    $("probabilities"),
    rows.map((row) => ({ ...row, left: 0, width: row.share, amount: percent(row.share) })),
  );
}

function showPushes({ features, baseline }, best, second) {
  const ranked = features.toSorted((a, b) => Math.abs(b.push) - Math.abs(a.push));
  const rest = ranked.length > MAX_PUSHES + 1 ? ranked.splice(MAX_PUSHES) : [];
  const baselineName = best.bias === second.bias ? "the prior" : "prior and bias";
  const rows = [
    ...ranked,
    ...(rest.length ? [{ name: `${rest.length} others`, push: sum(rest, "push") }] : []),
    { name: baselineName, push: baseline[best.name] - baseline[second.name] },
  ];
  const reach = 2 * Math.max(1, ...rows.map(({ push }) => Math.abs(push)));
  showBars(
    $("pushes"),
    rows.map(({ name, push, ...explained }) => ({
      title: name,
      detail: parts(push, explained, best, second),
      colour: (push > 0 ? best : second).colour,
      left: 0.5 + Math.min(push, 0) / reach,
      width: Math.abs(push) / reach,
      amount: factor(push),
      meaning: `for ${(push > 0 ? best : second).title}`,
    })),
  );
}

/** Split a push into what the value says alone, and what the terms beside its own add. */
function parts(push, { missing, joint, missingness }, best, second) {
  const pushOf = (share) => (share ? share[best.name] - share[second.name] : 0);
  const [together, gap] = [joint, missingness].map(pushOf);
  const named = [
    ["alone", push - together - gap],
    ["with the others", together],
    [missing ? "not measured" : "being measured", gap],
  ].filter(([, part]) => isClear(part));
  if (!isClear(together) && !isClear(gap)) return "";
  return named
    .map(([what, part]) => `${what} ${factor(part)} for ${(part > 0 ? best : second).title}`)
    .join("; ");
}

/** Rows are reused, so that their bars glide to the new lengths. */
function showBars(list, rows) {
  while (list.children.length > rows.length) list.lastChild.remove();
  while (list.children.length < rows.length) {
    list.append(
      element(
        "li",
        {},
        span("label"),
        span("track", span("bar")),
        span("amount"),
        span("note detail"),
      ),
    );
  }
  rows.forEach(({ title, colour, left, width, amount, meaning, detail, threshold }, at) => {
    const [label, track, number, note] = coloured(list.children[at], colour).children;
    label.textContent = title;
    number.textContent = amount;
    say(note, detail ?? "");
    track.classList.toggle("marked", Boolean(threshold));
    track.style.setProperty("--threshold", `${100 * (threshold ?? 0)}%`);
    if (meaning) Object.assign(track, { role: "img", ariaLabel: meaning });
    Object.assign(track.firstChild.style, { left: `${100 * left}%`, width: `${100 * width}%` });
  });
}
