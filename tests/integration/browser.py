"""The console in Debian's Chromium, through Selenium."""

import os

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from web import url
from wire import PATIENCE


class Browser:
    def __init__(self, microphone=None):
        """The microphone plays that WAV file. No host name resolves, so it stays on loopback."""
        options = webdriver.ChromeOptions()
        options.binary_location = "/usr/bin/chromium"
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        options.add_experimental_option("prefs", {"net.network_prediction_options": 2})
        options.ignore_local_proxy_environment_variables()
        for argument in ["--headless=new", "--disable-gpu", "--disable-dev-shm-usage",
                         "--no-proxy-server", "--window-size=1360,900",
                         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                         "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream",
                         *([f"--use-file-for-fake-audio-capture={microphone}"] * bool(microphone)),
                         *["--no-sandbox"] * (os.geteuid() == 0)]:
            options.add_argument(argument)
        self.driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)

    def wait(self, condition):
        return WebDriverWait(self.driver, PATIENCE, 0.1, [StaleElementReferenceException]).until(
            lambda _: condition(), self.texts("body"))

    def texts(self, selector):
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((node) => node.innerText)",
            selector)

    def see(self, *phrases, within="body"):
        self.wait(lambda: all(phrase in "".join(self.texts(within)) for phrase in phrases))

    def find(self, selector):
        return self.wait(lambda: self.driver.find_element(By.CSS_SELECTOR, selector))

    def press(self, label, within="body"):
        """Uses the first link or button with that text, by the keyboard."""
        def use():
            control = self.driver.execute_script(
                "return [...document.querySelectorAll(`${arguments[1]} :is(a, button)`)]"
                ".find((node) => node.textContent === arguments[0] && node.offsetParent)",
                label, within)
            return control and not control.send_keys(Keys.ENTER)
        self.wait(use)

    def type(self, name, text):
        field = self.find(f"[name={name}]")
        if field.tag_name == "input":
            field.clear()
        field.send_keys(text)

    def sign_in(self, daemon, token=None):
        self.driver.get(url(daemon, "/"))
        self.see("Sign in")
        self.type("token", (token or daemon.token) + Keys.ENTER)
        self.see("Sign out")
        return self

    def errors(self):
        """Exceptions and breaches of the content security policy, since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["source"] != "network"]
