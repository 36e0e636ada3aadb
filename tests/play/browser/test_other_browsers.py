"""Each game to the end in Firefox and WebKit, by WebDriver, since Playwright can't drive a system's builds."""

import shutil
import subprocess
import time
from contextlib import contextmanager

import httpx
import pytest

from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.solver import solve

PATIENCE_SECONDS = 120
ENTER = "\ue007"
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.update.disabledForTesting": True,
    "app.normandy.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "toolkit.telemetry.enabled": False,
    "extensions.update.enabled": False,
}


class Driver:
    def __init__(self, client, options):
        self.client, self.session = client, ""
        asked = {"capabilities": {"alwaysMatch": {"timeouts": {"implicit": 1000 * PATIENCE_SECONDS}, **options}}}
        self.session = "/" + self.call("POST", "", asked)["sessionId"]

    def call(self, method, path, body=None):
        reply = self.client.request(method, f"session{self.session}{path}", json=body)
        if reply.is_error:
            raise RuntimeError(reply.text)
        return reply.json()["value"]

    def on(self, xpath, method, command, body=None):
        """Find the element afresh if a redraw gets in between."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            (element,) = self.call("POST", "/element", {"using": "xpath", "value": xpath}).values()
            try:
                return self.call(method, f"/element/{element}/{command}", body)
            except RuntimeError as error:
                if "stale" not in str(error) or time.monotonic() > deadline:
                    raise

    def text(self, xpath):
        return self.on(xpath, "GET", "text")

    def click(self, xpath):
        self.on(xpath, "POST", "click", {})
        self.on("//body[not(@aria-busy='true')]", "GET", "name")

    def press(self, *names):
        for name in names:
            self.click(f"//button[contains(., '{name}') and not(@disabled)]")


@contextmanager
def driving(port, options):
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=None, trust_env=False) as client:
        driver = Driver(client, options)
        yield driver
        driver.call("DELETE", "")


@pytest.fixture
def firefox(launch, free_port):
    if not (shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("there is no firefox on PATH")
    port = free_port()
    launch(["geckodriver", "--host=127.0.0.1", f"--port={port}", f"--websocket-port={free_port()}"], port)
    options = {"args": ["-headless"], "prefs": FIREFOX_PREFERENCES}
    with driving(port, {"acceptInsecureCerts": True, "moz:firefoxOptions": options}) as driver:
        yield driver


@pytest.fixture
def screen():
    if not shutil.which("Xvfb"):
        pytest.skip("there is no Xvfb on PATH")
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@pytest.fixture
def webkit(screen, launch, free_port):
    port = free_port()
    command = ["WebKitWebDriver", "--host=127.0.0.1", f"--port={port}"]
    launch(command, port, DISPLAY=screen, WEBKIT_DISABLE_COMPOSITING_MODE="1")  # there is no GPU behind that screen
    with driving(port, {}) as driver:
        yield driver


@pytest.mark.parametrize(("engine", "is_proxied"), [("firefox", True), ("webkit", False)])
def test_each_game_to_the_end(request, serve, https, study_file, question_in, engine, is_proxied):
    driver = request.getfixturevalue(engine)

    def enter(*arguments):
        server = serve("--study", *arguments)
        driver.call("POST", "/url", {"url": f"{https(server) if is_proxied else server.url}?id=1"})
        return server

    enter(study_file("kitchen", rounds=[{"scenario": "practice"}], arms=[{"name": "control"}]))
    driver.click("//input[@type='checkbox']")
    driver.press("Begin")
    for number, choice in enumerate((1, 2, 0, 1)):
        driver.click(f"//input[@name='question-{number}' and @value='{choice}']")
    driver.press("Check and continue")
    for tick, worker, order, subtask in solve(load_scenario("practice")).schedule():
        while int(driver.text("//*[@id='tick']")) < tick:
            driver.press("Next tick")
        driver.click(f"//*[@data-key='{order}/{subtask}']")
        driver.click(f"//*[@data-worker='{worker}']")
    driver.press("Skip ahead")
    assert driver.text("//h1") == "All served in 8 ticks"
    driver.press("Go to the survey")
    driver.click("//input[@value='keep-busy']")
    driver.press("Finish")
    assert len(driver.text("//output[@class='code']")) == 8

    server = enter(study_file("quizbowl", questions=2, answer_seconds=600), "--database", "quiz.sqlite")
    driver.press("Begin", "Start the game")
    for onward in ("Next question", "Finish"):
        driver.text("//*[@id='question']/*[7]")  # more words than are read without the page's replies
        driver.press("Buzz")
        driver.on("//input[@name='answer']", "POST", "value", {"text": f"{question_in(server)[1]}{ENTER}"})
        driver.press(onward)
    assert driver.text("//*[@class='figure'][2]/b") == "2 of 2"

    enter(
        study_file("decisions", trials=1, arms=[{"name": "a", "show": ["advice", "map"]}]), "--database", "case.sqlite"
    )
    driver.press("Begin", "Start")
    for pictures, answer in enumerate(("first answer", "final answer"), start=1):
        assert driver.on(f"(//img)[{pictures}]", "GET", "property/naturalWidth") > 0
        driver.click("//input[@name='option']")
        driver.press(answer)
    assert len(driver.text("//output[@class='code']")) == 8
