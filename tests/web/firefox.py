"""A stock Firefox, which Playwright cannot drive. Its own protocol is JSON over a socket."""

import json
import os
import socket
import subprocess
from contextlib import contextmanager

from tests.support import wait_until

PREFERENCES = {
    "marionette.port": 0,
    "intl.accept_languages": "de",
    "intl.regional_prefs.use_os_locales": True,
    # No network, updates or telemetry.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.update.disabledForTesting": True,
    "app.normandy.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
}
PATIENCE_SECONDS = 120
ARROW_RIGHT, SELECT_ALL = "\ue014", "\ue009a"  # WebDriver's codes for keys


class Firefox:
    """Elements are named by CSS selectors, and are waited for."""

    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.call("NewSession", timeouts={"implicit": PATIENCE_SECONDS * 500})

    def call(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error
        return result["value"] if result and "value" in result else result

    def on(self, selector, command, **parameters):
        [element] = self.call("FindElement", using="css selector", value=selector).values()
        return self.call(command, id=element, **parameters)

    def text(self, selector):
        return self.on(selector, "GetElementText")

    def retype(self, selector, text):
        for keys in (SELECT_ALL, text):  # apart, since Ctrl stays down to the end
            self.on(selector, "ElementSendKeys", text=keys)

    def _receive(self):
        length = b""
        while (digit := self._stream.read(1)).isdigit():
            length += digit
        return json.loads(self._stream.read(int(length)))


@contextmanager
def german_firefox(program, profile):
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    port_file = profile / "MarionetteActivePort"
    variables = {"HOME": str(profile), "LC_ALL": "de_DE.UTF-8", "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    process = subprocess.Popen(
        [program, "--headless", "--marionette", "--no-remote", "--profile", profile],
        env=os.environ | variables,
    )
    try:
        port = wait_until(lambda: port_file.exists() and port_file.read_text(), PATIENCE_SECONDS)
        with (
            socket.create_connection(("127.0.0.1", int(port)), PATIENCE_SECONDS) as connection,
            connection.makefile("rwb") as stream,
        ):
            yield Firefox(stream)
    finally:
        process.terminate()
        process.wait(PATIENCE_SECONDS)
