// The request as a command for a POSIX shell.
import { hasKey } from "./api.js";
import { $ } from "./dom.js";

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export function showCurl(model, observation) {
  const lines = [
    `curl ${quoted(new URL(`${model.path}/predict_proba`, location.origin + location.pathname).href)}`,
    hasKey() && '-H "X-API-Key: $API_KEY"',
    "-H 'Content-Type: application/json'",
    `-d ${quoted(JSON.stringify({ observation }))}`,
  ];
  $("curl").textContent = lines.filter(Boolean).join(" \\\n  ");
  $("copy").textContent = "Copy";
}

$("copy").onclick = async () => {
  try {
    await navigator.clipboard.writeText($("curl").textContent);
    $("copy").textContent = "Copied";
  } catch {
    // Browsers keep the clipboard from pages on plain HTTP.
    getSelection().selectAllChildren($("curl"));
    $("copy").textContent = "Selected";
  }
};
