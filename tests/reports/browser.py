"""Headless Chromium, driven through chromedriver's WebDriver protocol on loopback."""

import base64
import contextlib
import io
import os
import re
import shutil

import pytest
import requests
from PIL import Image

from interp_e2e_driving.utils.processes import Child

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--window-size=1280,900"),
    *("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
]


class Browser:
    def __init__(self, port, chromium, profile):
        self._http, self._url = requests.Session(), f"http://127.0.0.1:{port}/session"
        self._http.trust_env = False
        flags = [*FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
        wishes = {
            "goog:chromeOptions": {"binary": chromium, "args": flags},
            "goog:loggingPrefs": {"browser": "ALL"},
        }
        self._url += "/" + self.call("", capabilities={"alwaysMatch": wishes})["sessionId"]

    def call(self, path, method="POST", **body):
        answer = self._http.request(method, self._url + path, json=body or None, timeout=600)
        assert answer.ok, answer.text
        return answer.json()["value"]

    def evaluate(self, expression):
        return self.call("/execute/sync", script=f"return {expression}", args=[])

    def screenshot(self):
        return Image.open(io.BytesIO(base64.b64decode(self.call("/screenshot", "GET"))))


@contextlib.contextmanager
def open_browser(profile):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not chromium or not driver:
        pytest.skip("needs chromium and chromedriver on PATH")
    child = Child([driver, "--port=0"])
    try:
        while not (started := re.search(r"successfully on port (\d+)\.", child.output())):
            assert not child.wait(0.05), child.output()
        browser = Browser(started[1], chromium, profile)
        yield browser
        browser.call("", "DELETE")
    finally:
        child.kill()
