// Ties the page together: which version is shown, and asking it whenever a value changes.
import { get, post } from "./api.js";
import { showCurl } from "./curl.js";
import { $, percent, say } from "./dom.js";
import { showDrift } from "./drift.js";
import { onFile, openReport, scoreFile, showScored } from "./files.js";
import { Form } from "./form.js";
import { loadModel } from "./model.js";
import { showSteps } from "./steps.js";
import { showVerdict } from "./verdict.js";

// Every request counts as traffic in the metrics and for drift, so only a pause sends one.
const PAUSE_MS = 120;

let models, model, form, explanation, timer;
// Replies can overtake each other. Each is used only if nothing has been asked since.
let loads = 0;
let questions = 0;

const fail = (failure) => say($("failure"), failure.message);

async function start() {
  ({ models } = await get("models"));
  if (!models.length)
    throw new Error("There are no models yet. Run gnb train or gnb examples, then reload.");
  $("model").replaceChildren(...models.map(({ name }) => new Option(name)));
  $("pickers").hidden = false;
  addEventListener("hashchange", () => showVersion().catch(fail));
  await showVersion();
}

/** The address names the version, as in `#diabetes@2`, so that it can be shared. */
async function showVersion() {
  const turn = ++loads;
  const first = models.find(({ name }) => name === "iris") ?? models[0];
  const reference = decodeURIComponent(location.hash.slice(1)) || first.name;
  const loaded = await loadModel(reference).catch((failure) => failure);
  if (turn !== loads) return;
  questions++;
  model = explanation = null;
  $("workspace").hidden = $("report").hidden = loaded instanceof Error;
  if (loaded instanceof Error) {
    const [name, tag] = reference.split("@");
    showPickers(models.find((each) => each.name === name) ?? { name, versions: [] }, tag);
    throw loaded;
  }
  model = loaded;
  showPickers(model.about, model.about.version);
  describe(model);
  form = new Form(model, askSoon);
  showScored([]);
  await ask();
  await form.loadCurves();
  if (turn === loads) await showDrift(loaded);
}

function showPickers({ name, versions, aliases }, version) {
  const label = (number) => [
    number,
    ...Object.keys(aliases).filter((alias) => aliases[alias] === number),
  ];
  $("model").value = name;
  $("version").replaceChildren(
    ...versions.map((number) => new Option(label(number).join(" · "), number)),
  );
  $("version").value = version;
}

function describe({ about: { description, metrics, model: name, version }, path }) {
  const right = metrics?.inherited_from ? `Version ${metrics.inherited_from} was right` : "Right";
  const rows = `unseen rows${metrics?.without_rule ? ", without its rule" : ""}`;
  const accuracy = metrics ? `${right} on ${percent(metrics.held_out.accuracy)} of ${rows}.` : "";
  say($("about"), `${description} ${accuracy}`.trim());
  $("report").href = `${path}/report`;
  document.title = `${name}@${version} · gnb-service playground`;
}

function askSoon() {
  questions++;
  clearTimeout(timer);
  timer = setTimeout(ask, PAUSE_MS);
}

async function ask() {
  const turn = ++questions;
  const observation = model && form.read();
  if (!observation) return $("workspace").classList.add("stale");
  showCurl(model, observation);
  const reply = await post(`${model.path}/explain`, { observation }).catch((failure) => failure);
  if (turn !== questions) return;
  $("workspace").classList.toggle("stale", reply instanceof Error);
  say($("failure"), "");
  if (reply instanceof Error) return form.complain(reply.problems ?? []) || fail(reply);
  explanation = reply;
  showVerdict(model, explanation);
  form.explain(explanation);
  showStepsIfOpen();
}

function showStepsIfOpen() {
  if ($("by-hand").open && explanation) showSteps(model, explanation);
}

$("model").onchange = () => (location.hash = $("model").value);
$("version").onchange = () => (location.hash = `${$("model").value}@${$("version").value}`);
$("report").onclick = (event) => openReport(event).catch(fail);
$("refresh").onclick = () => showDrift(model);
$("by-hand").ontoggle = showStepsIfOpen;
onFile(async (file) => {
  if (model) await scoreFile(model, file);
  if (model) await showDrift(model);
});
start().catch(fail);
