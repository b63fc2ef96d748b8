"""An exported page in a real browser."""

import base64
import io
import json
import os
import shutil
from itertools import count

import numpy as np
import pytest
from PIL import Image
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--mute-audio",
)
_SETTLED = """const video = document.querySelector("video");
    return !document.querySelector(".current [aria-busy]") && (!video.src || video.readyState >= 2 && !video.seeking)"""
_PIXELS = """const source = document.querySelector(arguments[0]), copy = document.createElement("canvas");
    [copy.width, copy.height] = [source.videoWidth ?? source.width, source.videoHeight ?? source.height];
    copy.getContext("2d").drawImage(source, 0, 0);
    return copy.toDataURL()"""
# The sound that the video element was given, by the browser's own decoder, as a byte for each sample.
_SOUND = """const { view } = player.clock;
    return blockBytes(view.block).then(async (bytes) => {
        const sound = (await new OfflineAudioContext(1, 1, 48000).decodeAudioData(bytes.buffer)).getChannelData(0);
        return [view.origin, btoa(Array.from(sound, (sample) => String.fromCharCode(128 + 127 * sample)).join(""))];
    })"""


class Browser:
    def __init__(self, profile):
        program, driver = shutil.which("chromium") or shutil.which("chromium-browser"), shutil.which("chromedriver")
        if not (program and driver):
            pytest.skip("needs chromium and chromedriver on PATH")
        options = webdriver.ChromeOptions()
        options.binary_location = program
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        for flag in (*FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * is_root):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(options, webdriver.ChromeService(driver))
        self._visits = count()  # an address that differs only after its # would not be loaded again
        self.run = self.driver.execute_script

    def open(self, page, case=1, size=(1366, 768), scheme="light", scripts=True):
        command = self.driver.execute_cdp_cmd
        self.requests(), self.complaints()
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        command("Emulation.setDeviceMetricsOverride", metrics)
        command("Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        command("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        self.driver.get(f"{page.as_uri()}?{next(self._visits)}#case-{case}")
        self.settle()

    def wait(self, script):
        return WebDriverWait(self.driver, 20, 0.01).until(lambda _: self.run(script))

    def settle(self):
        self.wait(_SETTLED)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        """Of those that can be seen."""
        found = "[...document.querySelectorAll(arguments[0])].filter((own) => own.checkVisibility())"
        return self.run(f"return {found}.map((own) => own.textContent)", selector)

    def text(self, selector):
        return "".join(self.texts(selector))

    def click(self, selector):
        self.find(selector).click()
        self.settle()

    def press(self, *keys):
        ActionChains(self.driver, duration=0).send_keys(*keys).perform()
        self.settle()

    def drag(self, selector, across):
        ActionChains(self.driver, duration=0).drag_and_drop_by_offset(self.find(selector), across, 0).perform()

    def seek(self, seconds):
        self.run("player.go(arguments[0])", seconds)
        self.settle()

    def pixels(self, selector="video"):
        data = base64.b64decode(self.run(_PIXELS, selector).partition(",")[2])
        return np.array(Image.open(io.BytesIO(data)).convert("RGB"))

    def sound(self):
        """The clip time of its first sample, and the samples."""
        origin, data = self.run(_SOUND)
        return origin, (np.frombuffer(base64.b64decode(data), np.uint8) - 127.5) / 127

    def complaints(self):
        """Script errors, and whatever the page's policy has refused."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]

    def requests(self):
        events = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        return [e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"]
