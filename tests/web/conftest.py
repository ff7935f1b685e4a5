"""A real Chromium, in which every page is held to two rules: no errors, and no other host."""

import shutil
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import serving

PREFIX = "/tools/gnb"
PATIENCE_MS = 30_000

expect.set_options(timeout=PATIENCE_MS)


# Not for the session: while Playwright runs, no other test can start an event loop in this thread.
@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("the browser tests need `chromium` on PATH")
    with sync_playwright() as playwright:
        # No name resolves, as on a machine with no network.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=program, args=[offline])
        yield browser
        browser.close()


@pytest.fixture
def refusals():
    """The statuses that a test provokes on purpose. Chromium logs each as an error."""
    return []


@pytest.fixture
def page(browser, refusals):
    errors, urls = [], []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", lambda said: said.type == "error" and errors.append(said.text))
        context.on("weberror", lambda thrown: errors.append(str(thrown.error)))
        context.on("request", lambda request: urls.append(urlsplit(request.url)))
        yield context.new_page()
    assert [e for e in errors if not any(f"status of {status}" in e for status in refusals)] == []
    assert len({url.netloc for url in urls if url.scheme.startswith("http")}) <= 1


@pytest.fixture
def serve(page):
    """Starts a server that outlives the page, whose last request would otherwise be an error."""
    with ExitStack() as servers:
        yield lambda registry: servers.enter_context(serving(registry.path))
        page.close()


@pytest.fixture(scope="session")
def keyed(zoo):
    """A server whose key is `sesame`."""
    with serving(zoo.path, api_keys="sesame") as server:
        yield server


@pytest.fixture(scope="session")
def proxied(server):
    """The URL of a proxy that strips a path prefix, and knows nothing outside it."""

    class Proxy(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith(f"{PREFIX}/"):
                return self.send_error(404)
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            path, headers = self.path.removeprefix(PREFIX), dict(self.headers)
            reply = server.request(self.command, path, content=body, headers=headers)
            self.send_response_only(reply.status_code)
            for header in reply.headers.items():
                self.send_header(*header)
            self.end_headers()
            return self.wfile.write(reply.content)

        do_GET = do_POST = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.05]).start()
        yield f"http://127.0.0.1:{proxy.server_port}{PREFIX}"
        proxy.shutdown()
