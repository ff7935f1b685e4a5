// The answer and its reasons: the probabilities, and each feature's push for and against.
import { $, coloured, element, factor, isClear, percent, say, span, swatch } from "./dom.js";

const MAX_CLASSES = 7;
const MAX_PUSHES = 8;
const GREY = "#9aa2b1";

const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0);
const names = (list) =>
  new Intl.ListFormat("en-GB").format(
    list.length > 3 ? [...list.slice(0, 2), `${list.length - 2} more`] : list,
  );

export function showVerdict(model, explanation) {
  const [best, second] = [explanation.prediction, explanation.runner_up].map(model.classOf);
  coloured($("verdict"), best.colour);
  say($("prediction"), best.name);
  say($("confidence"), percent(explanation.probabilities[best.name]));
  say($("outlier"), explanation.outlier ? outlierWarning(explanation.features) : "");
  showProbabilities(model, explanation.probabilities);
  $("because").textContent = because(explanation, best, second);
  $("sides").replaceChildren(
    swatch(second, `← for ${second.name}`),
    swatch(best, `for ${best.name} →`),
  );
  $("joint-why").hidden = $("joint-steps").hidden = !explanation.features.some((f) => f.joint);
  showPushes(explanation, best, second);
}

function outlierWarning(features) {
  if (features.every((each) => each.missing)) return "Outlier: nothing was measured.";
  const culprits = features.filter((each) => each.outlier).map((each) => each.name);
  return `Outlier: far from every class${culprits.length ? ` in ${names(culprits)}` : ""}. Do not trust this answer.`;
}

function because(explanation, best, second) {
  const clear = new Set(
    explanation.features.filter(({ push }) => isClear(push)).map(({ name }) => name),
  );
  const [supporting, opposing] = [explanation.supporting, explanation.opposing].map((all) =>
    all.filter((name) => clear.has(name)),
  );
  const speak = (list) => `${names(list)} ${list.length > 1 ? "speak" : "speaks"}`;
  if (!supporting.length) return `No feature speaks clearly for ${best.name} over ${second.name}.`;
  const against = opposing.length ? `${speak(opposing)} against` : "no feature speaks against";
  return `${speak(supporting)} for ${best.name} over ${second.name}; ${against}.`;
}

function showProbabilities(model, probabilities) {
  let rows = model.classes.map((each) => ({ ...each, share: probabilities[each.name] }));
  // A few classes keep their places as values change; many are ranked, so that the leaders show.
  if (rows.length > 4) rows.sort((a, b) => b.share - a.share);
  if (rows.length > MAX_CLASSES) {
    const rest = rows.splice(MAX_CLASSES - 1);
    rows = [...rows, { name: `${rest.length} others`, colour: GREY, share: sum(rest, "share") }];
  }
  showBars(
    $("probabilities"),
    rows.map((row) => ({ ...row, left: 0, width: row.share, amount: percent(row.share) })),
  );
}

function showPushes({ features, baseline }, best, second) {
  const ranked = features.toSorted((a, b) => Math.abs(b.push) - Math.abs(a.push));
  const rest = ranked.splice(ranked.length > MAX_PUSHES + 1 ? MAX_PUSHES : ranked.length);
  const rows = [
    ...ranked,
    ...(rest.length ? [{ name: `${rest.length} others`, push: sum(rest, "push") }] : []),
    { name: "the prior", push: baseline[best.name] - baseline[second.name] },
  ];
  const reach = 2 * Math.max(1, ...rows.map(({ push }) => Math.abs(push)));
  showBars(
    $("pushes"),
    rows.map(({ name, push, ...facts }) => ({
      name,
      detail: parts(push, facts, best, second),
      colour: (push > 0 ? best : second).colour,
      left: 0.5 + Math.min(push, 0) / reach,
      width: Math.abs(push) / reach,
      amount: factor(push),
      meaning: `for ${(push > 0 ? best : second).name}`,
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
    [missing ? "not measured" : "measured at all", gap],
  ].filter(([, part]) => isClear(part));
  if (!isClear(together) && !isClear(gap)) return "";
  return named
    .map(([what, part]) => `${what} ${factor(part)} for ${(part > 0 ? best : second).name}`)
    .join("; ");
}

/** Rows are reused, so that their bars glide to the new lengths. */
function showBars(list, rows) {
  while (list.children.length > rows.length) list.lastChild.remove();
  while (list.children.length < rows.length) {
    list.append(element("li", {}, span("label"), span("track", span("bar")), span("amount"), span("note detail")));
  }
  rows.forEach(({ name, colour, left, width, amount, meaning, detail }, at) => {
    const [label, track, number, note] = coloured(list.children[at], colour).children;
    label.textContent = label.title = name;
    number.textContent = amount;
    say(note, detail ?? "");
    if (meaning) Object.assign(track, { role: "img", ariaLabel: meaning });
    Object.assign(track.firstChild.style, { left: `${100 * left}%`, width: `${100 * width}%` });
  });
}
