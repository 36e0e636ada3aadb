import pytest

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.slow

SCREENS = [(375, 553), (740, 340), (360, 640), (667, 375), (844, 390), (1024, 600), (1366, 650), (1280, 720)]
ARMS = [{"name": "control"}, {"name": "tip", "tip": "leave-idle"}]
# Each control's place, if its top and bottom are on the screen with nothing over them.
PLACES = """() => [...document.querySelectorAll('.task, .worker, .controls button')].map((control) => {
    const { x, y, width, height } = control.getBoundingClientRect();
    const shows = (level) => control.contains(document.elementFromPoint(x + width / 2, level));
    return shows(y + 2) && shows(y + height - 2) && height >= 32 ? [x, y, width, height] : control.textContent;
})"""


def test_every_arm_has_the_same_whole_board_on_every_screen(visit, serve, study_file):
    rounds = [{"scenario": "fully-staffed"}, {"scenario": "understaffed"}, {"scenario": "fully-staffed"}]
    server = serve("--study", study_file("kitchen", rounds=rounds, arms=ARMS))
    tabs = [visit(f"{server.url}?id={number}") for number in range(2)]
    for tab in tabs:
        tab.enter_kitchen()
    for number in (1, 2):  # the second has a notice about the team too
        assert sorted(tab.locator(".tip").count() for tab in tabs) == [0, 1]
        for width, height in SCREENS:
            for tab in tabs:
                tab.set_viewport_size({"width": width, "height": height})
            first, second = (tab.evaluate(PLACES) for tab in tabs)
            assert first == second and all(isinstance(place, list) for place in first), (number, width, height)
        for tab in tabs if number == 1 else ():
            for _ in range(50):
                tab.keyboard.press("n")
            tab.press("Start round 2")


def test_no_press_is_lost_or_hidden_and_a_ready_task_is_at_hand(visit, serve, study_file, network):
    link = network(serve("--study", study_file("kitchen")))
    tab = visit(f"{link.url}?id=1", has_touch=True)
    tab.enter_kitchen()
    button = tab.get_by_role("button", name="Next tick").bounding_box()
    link.delay = 0.1
    for _ in range(10):
        tab.touchscreen.tap(button["x"] + 20, button["y"] + 20)
    expect(tab.locator("#tick")).to_have_text("10")
    link.delay = 0
    tab.settle()

    tab.get_by_role("button", name="Next tick").focus()
    tab.keyboard.press("Tab")
    expect(tab.locator('[data-key="1/chop"]')).to_be_focused()
    link.flowing.clear()
    for key in ("Enter", "1", "ArrowRight", "Enter", "Enter", "n", "n"):
        tab.keyboard.press(key)
    expect(tab.locator(".worker .job")).to_have_text(["Chop order 1sending…", "Chop order 3sending…", "Free"])
    expect(tab.locator(".presses")).to_have_text("+2…")
    expect(tab.locator("#offline")).to_be_visible()
    link.flowing.set()
    tab.settle()
    expect(tab.locator("#tick")).to_have_text("12")
    expect(tab.locator('[data-key="1/chop"]')).to_contain_text("done")
    expect(tab.locator(".task:enabled:focus")).to_have_count(1)
    expect(tab.locator("#offline")).to_be_hidden()

    for _ in range(45):  # those past the round's end mustn't reach the next screen or round
        tab.keyboard.press("n")
    tab.press("Start round 2")
    expect(tab.locator("#tick")).to_have_text("0")


def test_presses_that_run_past_a_screen_do_nothing_on_the_next(visit, serve, study_file):
    server = serve("--study", study_file("kitchen"))
    tab = visit(f"{server.url}?id=1", has_touch=True, viewport={"width": 375, "height": 553})
    tab.enter_kitchen()
    # Tapped by the page, so that a busy machine can't put a long pause between two taps.
    tab.evaluate("""async () => {
        const { x, y } = document.querySelector(".controls .primary").getBoundingClientRect();
        const tap = { bubbles: true, detail: 1, clientX: x + 20, clientY: y + 20 };
        for (let extra = 0; extra < 10; extra += !document.querySelector(".kitchen")) {
            document.querySelector("button.primary").dispatchEvent(new MouseEvent("click", tap));
            await new Promise((resolve) => setTimeout(resolve, 20));
            if (document.querySelector("h1").textContent.startsWith("Round 2")) return;
        }
    }""")
    tab.settle()
    assert tab.locator("h1").inner_text() == "Time ran out at tick 50"

    tab.get_by_role("button", name="Start round 2").focus()
    for _ in range(6):  # it is never let go, so these are repeats
        tab.keyboard.down("Enter")
        tab.settle()
    assert tab.locator(".worker .job").all_inner_texts() == ["Free", "Free"]


def test_unsent_presses_outlast_a_reload_and_are_not_called_saved(visit, serve, study_file):
    tab = visit(f"{serve('--study', study_file('kitchen')).url}?id=1")
    tab.enter_kitchen()
    tab.route("**/api/move", lambda route: route.abort())
    for key in ("Enter", "1", "n", "n"):
        tab.keyboard.press(key)
    tab.wait_for_selector("#offline")
    assert "saved" not in tab.locator("#offline").inner_text()
    tab.reload()
    tab.wait_for_selector(".kitchen")
    tab.unroute("**/api/move")
    tab.settle()
    assert tab.locator("#tick").inner_text() == "2" and tab.locator(".skill.known").count() == 1
