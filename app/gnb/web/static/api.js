// The public API, by relative URL so that any path prefix works.
import { $, say } from "./dom.js";

// What is tried on a page is no traffic: it must not raise the drift alert, or be logged.
export const TRIAL_HEADER = { "X-Gnb-Trial": "true" };

const STORED_KEY = `gnb-key ${new URL(".", location).pathname}`;
let key = stored(() => sessionStorage.getItem(STORED_KEY)) ?? "";
let asking = null;

const isKey = (text) => /^[ -~]+$/.test(text); // all that a header can hold
export const hasKey = () => key !== "";
export const keyHeaders = () => (key ? { "X-API-Key": key } : {});

class Refusal extends Error {
  /** `detail` is a message, or for status 422 a list of problems. */
  constructor(detail, status) {
    const problems = Array.isArray(detail) ? detail : [];
    super(problems.map((each) => each.msg).join(" ") || detail);
    Object.assign(this, { problems, status });
  }
}

/** Fetch, asking for a key for as long as the server wants one. Throws a `Refusal`. */
export async function request(path, options = {}) {
  const sent = key;
  const headers = { ...options.headers, ...keyHeaders(), ...TRIAL_HEADER };
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Refusal("The server cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401) {
    if (key === sent) await (asking ??= askForKey());
    return request(path, options);
  }
  const reply = await response.json().catch(() => ({}));
  const { status } = response;
  throw new Refusal(reply.detail ?? `The server answered with status ${status}.`, status);
}

export const get = async (path) => (await request(path)).json();

export async function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  return (await request(path, { method: "POST", headers, body })).json();
}

async function askForKey() {
  $("key-form").hidden = false;
  say($("key-problem"), key && "That key was not accepted.");
  $("key").focus();
  key = await new Promise((resolve) => {
    $("key-form").onsubmit = (event) => {
      event.preventDefault();
      const typed = $("key").value.trim();
      if (isKey(typed)) resolve(typed);
      else say($("key-problem"), "Enter the key. It is made of ASCII letters, digits and signs.");
    };
  });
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
