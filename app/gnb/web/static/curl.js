// The request as a command for a POSIX shell.
import { hasKey } from "./api.js";
import { $, ifChanged } from "./dom.js";

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** `body` is null while the form holds no observation. */
export function showCurl(path, body) {
  $("copy").disabled = !body;
  showText(body ? command(path, body) : "# There is no request until the form is corrected.");
}

const showText = ifChanged((text) => {
  $("curl").textContent = text;
  $("copy").textContent = "Copy";
});

function command(path, body) {
  const lines = [
    `curl ${quoted(new URL(`${path}/predict_proba`, location.origin + location.pathname).href)}`,
    hasKey() && '-H "X-API-Key: $API_KEY"',
    "-H 'Content-Type: application/json'",
    `-d ${quoted(body)}`,
  ];
  return lines.filter(Boolean).join(" \\\n  ");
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
