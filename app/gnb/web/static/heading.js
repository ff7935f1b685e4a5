// The pickers, and what is said of the version above the form.
import { $, element, ifChanged, say } from "./dom.js";
import { percent } from "./numbers.js";

const TITLE = document.title;

export function showPickers(models, { name, version }) {
  const { versions = [], aliases = {} } = models.find((each) => each.name === name) ?? {};
  const label = (number) =>
    [number, ...Object.keys(aliases).filter((alias) => aliases[alias] === number)].join(" · ");
  $("pickers").hidden = false;
  offer(
    $("model"),
    models.map((each) => [each.name, each.name]),
    name,
  );
  offer(
    $("version"),
    versions.map((number) => [label(number), number]),
    version,
  );
}

/** A list that is open would close if it were filled again, so only a change does that. */
function offer(select, options, chosen) {
  const offered = JSON.stringify([options, chosen]);
  if (select.offered === offered) return;
  select.replaceChildren(...options.map((option) => new Option(...option)));
  Object.assign(select, { offered, value: chosen });
}

export const showAbout = ifChanged((model) => {
  $("report").hidden = !model;
  document.title = model ? `${model.name}@${model.about.version} · ${TITLE}` : TITLE;
  if (!model) return;
  const { description, metrics, findings } = model.about;
  $("report").href = `${model.path}/report`;
  say($("about"), `${description} ${metrics ? accuracy(metrics) : ""}`.trim());
  const warnings = findings.filter(({ warning }) => warning).map(badge);
  $("findings").replaceChildren("The training report warns:", ...warnings);
  $("findings").hidden = !warnings.length;
});

function accuracy({ inherited_from: earlier, without_rule: withoutRule, held_out: scores }) {
  const right = earlier ? `Version ${earlier} was right` : "Right";
  const caveat = withoutRule ? ", without its rule" : "";
  return `${right} on ${percent(scores.accuracy)} of unseen rows${caveat}.`;
}

const badge = ({ heading, text }) =>
  element("span", { className: "badge warning", title: text }, heading);
