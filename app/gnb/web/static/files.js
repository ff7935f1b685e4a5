// What the page fetches as a file: a scored table, and the report.
import { hasKey, request } from "./api.js";
import { $, element } from "./dom.js";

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

export function showScored(content, className = "") {
  URL.revokeObjectURL($("scored").querySelector("a")?.href);
  $("scored").className = className;
  $("scored").replaceChildren(...content);
}

export async function scoreFile(model, file) {
  showScored([`Scoring ${file.name}…`]);
  $("scored").scrollIntoView({ block: "nearest" });
  try {
    const headers = { "Content-Type": "text/csv", Accept: "text/csv" };
    const response = await request(`${model.path}/predict_proba`, {
      method: "POST",
      headers,
      body: file,
    });
    const download = `${file.name.replace(/\.\w+$/, "")}-scored.csv`;
    const link = element(
      "a",
      { download, href: URL.createObjectURL(await response.blob()) },
      download,
    );
    showScored([`Scored by ${model.about.model}@${model.about.version}: `, link]);
    link.click();
  } catch (failure) {
    showScored([`${file.name} was not scored. ${failure.message}`], "problem");
  }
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
