// The page's one state, and `render`, which makes all that is shown from it.
import { get, post } from "./api.js";
import { showCurl } from "./curl.js";
import { $, say } from "./dom.js";
import { showDrift } from "./drift.js";
import { read } from "./entries.js";
import { onFile, openReport, scoreFile, showScored } from "./files.js";
import { FIRST_FIELDS, showForm } from "./form.js";
import { showAbout, showPickers } from "./heading.js";
import { Latest, retryFailures } from "./latest.js";
import { loadModel, resolve } from "./model.js";
import { showSteps } from "./steps.js";
import { showVerdict } from "./verdict.js";

const PAUSE_MS = 60;
const POLL_MS = 2000;
const MORE_FIELDS = 100;
const NO_MODELS = "There are no models yet. Run gnb train or gnb examples, and they appear here.";

// The rest of it is the address, and the server's latest replies.
const state = {
  models: null,
  problem: "", // why they could not be listed
  forms: new Map(), // by the model's name, so that its versions share what was typed
  refreshes: 0,
  scored: null,
};
const versions = new Latest(render);
const answers = new Latest(render, PAUSE_MS);
const drifts = new Latest(render);

function update(changes) {
  Object.assign(state, changes);
  render();
}

function render() {
  const { value: model, failure, pending } = wantedVersion();
  say($("failure"), state.problem || (failure?.message ?? ""));
  $("workspace").hidden = !(model || (pending && versions.last));
  $("workspace").ariaBusy = String(!model);
  showAbout(model);
  if (!model) return;

  const form = formOf(model);
  const readings = new Map(model.features.map((f) => [f.name, read(f, form.entries.get(f.name))]));
  const answer = answerTo(model, readings);
  $("workspace").classList.toggle("stale", !answer.current);
  $("answer").ariaBusy = String(Boolean(answer.pending));
  say($("no-answer"), answer.problem ?? "");
  showVerdict(model, answer.explanation);
  showSteps(model, $("by-hand").open ? answer.explanation : null);
  showCurl(model.path, answer.body);
  showForm(model, form, readings, answer, onEdit);
  showScored(state.scored?.path === model.path ? state.scored : null);
  const drift = drifts.ask(`${model.path} ${state.refreshes}`, () => get(`${model.path}/drift`));
  showDrift(drift.value, drift.failure);
}

/** The address names it, as in `#diabetes@2`, so that it can be shared. */
function wantedVersion() {
  const { models } = state;
  if (!models?.length) return { failure: models && new Error(NO_MODELS) };
  const first = models.find(({ name }) => name === "iris") ?? models[0];
  if (!location.hash) history.replaceState(null, "", `#${first.name}`);
  const wanted = resolve(location.hash.slice(1), models);
  showPickers(models, wanted);
  return versions.ask(JSON.stringify(wanted), () => loadModel(wanted.reference));
}

function formOf({ name, features }) {
  const form = state.forms.get(name) ?? { entries: new Map(), search: "", most: FIRST_FIELDS };
  state.forms.set(name, form);
  for (const { name, example } of features)
    if (!form.entries.has(name)) form.entries.set(name, { text: String(example) });
  return form;
}

/** Unless it is `current`, the explanation is this version's last one, or there is none. */
function answerTo({ path }, readings) {
  const invalid = [...readings.keys()].find((name) => readings.get(name).problem);
  const values = [...readings].map(([name, { value }]) => [name, value]);
  const body = invalid ? null : JSON.stringify({ observation: Object.fromEntries(values) });
  const explain = async () => ({ path, explanation: await post(`${path}/explain`, body) });
  const { value, failure, pending } = body ? answers.ask(`${path} ${body}`, explain) : {};
  const refused = new Map(failure?.problems?.map(({ loc, msg }) => [loc[2], msg]));
  const faulty = invalid ?? [...refused.keys()].find((name) => readings.has(name));
  return {
    body,
    pending,
    refused,
    current: Boolean(value),
    explanation: answers.last?.path === path ? answers.last.explanation : null,
    problem: faulty ? `No answer until ${faulty} is corrected.` : failure?.message,
  };
}

/** Change the form that is on show, which is the last version's while the next one loads. */
function changeForm(change) {
  change(formOf(versions.last));
  render();
}

const onEdit = (name, entry) =>
  changeForm(({ entries }) => entries.set(name, { ...entry, edited: true }));

async function score(file) {
  const { value: model } = wantedVersion();
  if (!model) return;
  URL.revokeObjectURL(state.scored?.link?.href);
  const scored = { path: model.path, name: file.name };
  update({ scored });
  $("scored").scrollIntoView({ block: "nearest" });
  const outcome = await scoreFile(model, file);
  if (state.scored === scored) update({ scored: { ...scored, ...outcome } });
}

/** Follow what is trained, promoted and deleted, while anybody is looking. */
async function poll() {
  if (!document.hidden || !state.models) {
    const listing = await get("models").then(
      ({ models }) => ({ models, problem: "" }),
      (failure) => ({ problem: failure.message }),
    );
    retryFailures();
    update(listing);
  }
  setTimeout(poll, POLL_MS);
}

addEventListener("hashchange", render);
$("model").onchange = () => (location.hash = $("model").value);
$("version").onchange = () => (location.hash = `${$("model").value}@${$("version").value}`);
$("report").onclick = (event) => openReport(event).catch((failure) => alert(failure.message));
$("reset").onclick = () => changeForm(({ entries }) => entries.clear());
$("search").oninput = () => changeForm((form) => (form.search = $("search").value));
$("by-hand").ontoggle = render;
$("more").onclick = () => {
  const shown = $("fields").children.length;
  changeForm((form) => (form.most += MORE_FIELDS));
  $("fields").children[shown].querySelector(".entry > :enabled, [type=checkbox]").focus();
};
$("refresh").onclick = () => update({ refreshes: state.refreshes + 1 });
onFile(score);
poll();
