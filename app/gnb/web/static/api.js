// The public API, by relative URL so that any path prefix works.
import { $ } from "./dom.js";

const STORED_KEY = `gnb-key ${new URL(".", location).pathname}`;
let key = stored(() => sessionStorage.getItem(STORED_KEY)) ?? "";
let asking = null;

export const hasKey = () => key !== "";
export const keyHeaders = () => (key ? { "X-API-Key": key } : {});

export class Refusal extends Error {
  /** `detail` is a message, or for status 422 a list of problems. */
  constructor(detail) {
    const problems = Array.isArray(detail) ? detail : [];
    super(problems.map((each) => each.msg).join(" ") || detail);
    this.problems = problems;
  }
}

/** Fetch, asking for a key for as long as the server wants one. Throws a `Refusal`. */
export async function request(path, options = {}) {
  const sent = key;
  const headers = { ...options.headers, ...keyHeaders() };
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Refusal("The server cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401) {
    if (key === sent) await (asking ??= askForKey());
    return request(path, options);
  }
  const reply = await response.json().catch(() => ({}));
  throw new Refusal(reply.detail ?? `The server answered with status ${response.status}.`);
}

export const get = async (path) => (await request(path)).json();

export async function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  return (await request(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

async function askForKey() {
  $("key-form").hidden = false;
  $("key-problem").hidden = !key;
  $("key").focus();
  const submitted = await new Promise((resolve) => ($("key-form").onsubmit = resolve));
  submitted.preventDefault();
  key = $("key").value.trim();
  stored(() => sessionStorage.setItem(STORED_KEY, key));
  $("key-form").reset();
  $("key-form").hidden = true;
  asking = null;
}

function stored(use) {
  try {
    return use();
  } catch {
    return null; // the browser forbids storage, so the key lasts until the page is left
  }
}
