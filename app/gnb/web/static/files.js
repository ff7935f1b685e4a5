// What the page fetches as a file: a scored table, and the report.
import { hasKey, request } from "./api.js";
import { $, element, ifChanged, span } from "./dom.js";

/** Call `use` with each file that is chosen, or dropped anywhere on the page. */
export function onFile(use) {
  const dragging = (on) => (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", on);
    if (event.type === "drop" && event.dataTransfer.files.length) use(event.dataTransfer.files[0]);
  };
  addEventListener("dragover", dragging(true));
  addEventListener("dragleave", dragging(false));
  addEventListener("drop", dragging(false));
  $("file").onchange = async ({ target }) => {
    if (target.files.length) await use(target.files[0]);
    target.value = ""; // or choosing the same file again, once mended, would do nothing
  };
}

/** Download the file with its predictions. Return the `link` and `notes`, or a `problem`. */
export async function scoreFile({ path }, file) {
  try {
    const headers = { "Content-Type": "application/octet-stream", Accept: "text/csv" };
    const reply = await request(`${path}/predict_proba`, { method: "POST", headers, body: file });
    const download = `${file.name.replace(/\.\w+$/, "")}-scored.csv`;
    const href = URL.createObjectURL(await reply.blob());
    const link = element("a", { download, href }, download);
    link.click();
    const notes = decodeURIComponent(reply.headers.get("gnb-notes") ?? "");
    return { link, notes, by: reply.headers.get("gnb-version") };
  } catch (failure) {
    return { problem: failure.message.replaceAll("The body", () => file.name) };
  }
}

export const showScored = ifChanged((scored) => {
  $("scored").className = scored?.problem ? "problem" : "";
  $("scored").replaceChildren(...(scored ? outcome(scored) : []));
});

function outcome({ name, link, notes, by, problem }) {
  if (problem) return [`${name} was not scored. ${problem}`];
  return link ? [`Scored by ${by}: `, link, span("note", ` ${notes}`)] : [`Scoring ${name}…`];
}

/** A link cannot carry a header, so with a key the report is fetched and then shown. */
export async function openReport(event) {
  if (!hasKey()) return;
  event.preventDefault();
  const tab = open(); // now, while the click still allows it
  try {
    const report = await (await request($("report").href)).blob();
    (tab ?? window).location = URL.createObjectURL(report);
  } catch (failure) {
    tab?.close();
    throw failure;
  }
}
