// Swagger UI, with a key that is checked, and with examples for the model that is picked.
import { TRIAL_HEADER } from "./api.js";
import { $ } from "./dom.js";

let authorised = null; // by scheme, as Swagger UI has it

const keyHeader = (schemes) =>
  schemes ? { "X-API-Key": Object.values(schemes)[0].value?.trim() ?? "" } : {};

/** Without a key the document names no model, so it is fetched again once there is one. */
const authorize = (original, system) => async (schemes) => {
  const reply = await fetch("models", { headers: keyHeader(schemes) }).catch(() => null);
  system.errActions.clear({ source: "auth" });
  if (!reply?.ok) {
    const message = reply?.status === 401 ? "That key was refused." : "That key cannot be checked.";
    const [authId] = Object.keys(schemes);
    return system.errActions.newAuthErr({ authId, source: "auth", level: "error", message });
  }
  original((authorised = schemes));
  system.specActions.download();
};

// Nothing less clears the key from its field, and from the commands and replies on show.
const logout = () => () => location.reload();

/** The route that names its model in the body has an example of each, the picked one first. */
const updateJsonSpec = (original) => (spec) => {
  const { examples = {} } = spec.paths["/predict"].post.requestBody.content["application/json"];
  const names = Object.values(examples).map(({ value }) => value.model);
  $("model").replaceChildren(...names.toSorted().map((name) => new Option(name)));
  $("model").value = names[0];
  $("examples").hidden = names.length < 2;
  return original(spec);
};

/** Swagger UI keeps what was in its fields, so each model gets a new one. */
function start() {
  const domNode = document.createElement("div");
  $("docs").replaceChildren(domNode);
  const query = $("model").value && `?example=${encodeURIComponent($("model").value)}`;
  const statePlugins = {
    auth: { wrapActions: { authorize, logout } },
    spec: { wrapActions: { updateJsonSpec } },
  };
  const ui = SwaggerUIBundle({
    url: new URL(`openapi.json${query}`, location).href,
    domNode,
    deepLinking: true,
    validatorUrl: null,
    plugins: [() => ({ statePlugins })],
    requestInterceptor(request) {
      Object.assign(request.headers, request.loadSpec ? keyHeader(authorised) : TRIAL_HEADER);
      return request;
    },
    showMutatedRequest: false, // the curl command is an ordinary request
  });
  if (authorised) ui.authActions.authorize(authorised);
}

$("model").onchange = start;
start();
