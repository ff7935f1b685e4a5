// Without a key the document names no model, so it is fetched again once the user has authorised.
let key = "";

const refetch = (original, system) => (payload) => {
  original(payload);
  key = Object.values(system.authSelectors.authorized().toJS())[0]?.value ?? "";
  system.specActions.download();
};

SwaggerUIBundle({
  url: new URL("openapi.json", location).href,
  dom_id: "#docs",
  deepLinking: true,
  validatorUrl: null,
  plugins: [
    () => ({ statePlugins: { auth: { wrapActions: { authorize: refetch, logout: refetch } } } }),
  ],
  requestInterceptor(request) {
    if (request.loadSpec && key) request.headers["X-API-Key"] = key;
    return request;
  },
});
