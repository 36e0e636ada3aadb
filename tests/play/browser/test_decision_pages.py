"""A decision study's pages in Chromium. Item n's answer is option n % 3."""

import pandas as pd
import pytest

import tipbench

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.slow

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
ARMS = [{"name": "control", "show": []}, {"name": "explained", "show": ["advice", "confidence", "reasons"]}]
FRAIL = """
from pathlib import Path

class Frail:
    def __init__(self, configurations, n_players, n_features, seed):
        pass

    def select(self, players, contexts):
        assert not Path(__file__).with_name("broken").exists()
        return [1] * len(players)

    def update(self, players, contexts, arms, rewards):
        pass
"""


def begin(tab):
    tab.press("Begin", "Start")
    return tab


def answer_by_keys(tab, key):
    tab.wait_for_selector(".reply button[aria-disabled=false]")
    tab.keyboard.press(key)
    tab.type_key("Enter")


def test_every_arm_has_the_same_layout_on_a_desktop_and_a_phone(visit, serve, study_file):
    server, layouts = serve("--study", study_file("decisions", arms=ARMS, first_answer=False)), []
    for name in "ab":
        tab = begin(visit(f"{server.url}?id={name}", **PHONE))
        expect(tab.get_by_alt_text("A red patch")).to_be_visible()
        assert tab.evaluate("() => document.documentElement.scrollWidth <= screen.width")
        boxes = [tab.locator(part).bounding_box() for part in (".case", ".help", ".reply")]
        tab.set_viewport_size({"width": 1200, "height": 800})
        layouts.append((boxes + [tab.locator(part).bounding_box() for part in (".case", ".help", ".reply")], tab))
    assert layouts[0][0] == layouts[1][0]
    assert sorted(tab.locator(".advice").count() for _, tab in layouts) == [0, 1]


def test_by_keyboard_through_a_reload_a_second_tab_and_a_kill_with_no_early_help(visit, serve, study_file, tmp_path):
    server = serve("--study", study_file("decisions", trials=2, arms=[{"name": "a", "show": ["advice", "map"]}]))
    tab, images = visit(f"{server.url}?id=1"), []
    tab.on("request", lambda request: "image" in request.url and images.append(request))
    begin(tab)
    expect(tab.locator(".case p").first).to_contain_text("<b>")
    expect(tab.locator("img")).to_have_count(1)
    (case,) = images
    early, key = case.url.replace("-case", "-0"), {"Authorization": case.headers["authorization"]}
    assert (tab.request.get(early, headers=key).status, tab.request.get(case.url).status) == (404, 401)

    tab.keyboard.press("2")
    tab.reload()
    expect(tab.get_by_role("radio", name="y")).to_be_checked()
    other = tab.beside(tab.url)
    answer_by_keys(tab, "2")
    for each in (tab, other):
        expect(each.locator(".help img")).to_have_attribute("alt", "A picture that explains the advice: map")
        expect(each.get_by_role("radio", checked=True)).to_have_count(0)
    assert "secret" not in tab.content() + " ".join(request.url for request in images)
    other.close()

    tab.wait_for_selector(".reply button[aria-disabled=false]")
    server.kill()
    for key in ("3", "Enter", "1", "Enter"):  # the second answer comes while the first is on its way
        tab.keyboard.press(key)
    server.start()
    expect(tab.locator("h1")).to_have_text("Case 2 of 2")
    for key in "11":
        answer_by_keys(tab, key)
    expect(tab.locator(".code")).not_to_be_empty()
    log = pd.read_csv(tipbench.export_study(server.database, tmp_path / "logs").files["decisions"])
    assert (log.own_answer.tolist(), log.final_answer.tolist()) == (["y", "x"], ["z", "x"])


def test_a_failing_selector_and_a_stalled_network_lose_no_answer(visit, serve, study_file, network, tmp_path):
    (tmp_path / "frail.py").write_text(FRAIL)
    arm = {"name": "a", "selector": "frail.py:Frail", "choices": [[], ["advice", "map"]]}
    server = serve("--study", study_file("decisions", trials=1, arms=[arm]))
    relay, server.may_fail = network(server), True
    tab = begin(visit(f"{relay.url}?id=1"))
    (tmp_path / "broken").touch()
    tab.wait_for_selector(".reply button[aria-disabled=false]")
    for key in ("2", "Enter"):
        tab.keyboard.press(key)
    expect(tab.get_by_text("fault of its own")).to_be_visible()
    expect(tab.get_by_role("radio", name="y")).to_be_checked()
    (tmp_path / "broken").unlink()
    expect(tab.locator(".advice")).to_be_visible()

    tab.wait_for_selector(".reply button[aria-disabled=false]")
    relay.flowing.clear()
    for key in ("3", "Enter", "Enter"):
        tab.keyboard.press(key)
    relay.flowing.set()
    expect(tab.locator(".code")).not_to_be_empty()
    log = pd.read_csv(tipbench.export_study(server.database, tmp_path / "logs").files["decisions"])
    assert log[["own_answer", "final_answer", "explanation"]].to_numpy().tolist() == [["y", "z", "map"]]
