// ReDoc cannot ask for a key, so it borrows the one that this tab gave to the playground.
import { keyHeaders } from "./api.js";

const spec = await (await fetch("openapi.json", { headers: keyHeaders() })).json();
// It would show the document's relative server as "/./".
spec.servers = [{ url: new URL(".", location).href }];
Redoc.init(spec, { sanitize: true }, document.getElementById("docs"));
