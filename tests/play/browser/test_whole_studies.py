"""Both games, played to the end in Chromium."""

import pandas as pd
import pytest

from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.solver import solve
from tipbench.envs.quizbowl.bank import load_bank

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = "<img src=x onerror=alert(1)>"
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


def fits_the_screen(page):
    return page.evaluate("() => document.documentElement.scrollWidth <= screen.width")


def by_drag(page, task, worker):
    task.drag_to(worker)


def by_click(page, task, worker):
    task.click()
    worker.click()


def by_keyboard(page, task, worker):
    task.press("Enter")
    page.keyboard.press(worker.locator("kbd").inner_text())


def by_touch(page, task, worker):
    """A finger's drag, which Playwright has no call for."""
    session = page.context.new_cdp_session(page.page)
    start, end = ({"x": box["x"] + 20, "y": box["y"] + 20} for box in (task.bounding_box(), worker.bounding_box()))
    midway = {axis: (start[axis] + end[axis]) / 2 for axis in "xy"}
    for kind, points in [("touchStart", [start]), ("touchMove", [midway]), ("touchMove", [end]), ("touchEnd", [])]:
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    session.detach()


def play_round(page, moves, give):
    for tick, worker, order, subtask in moves:
        while int(page.inner_text("#tick")) < tick:
            page.type_key("n")
        card = page.locator(f'[data-worker="{worker}"]')
        give(page, page.locator(f'[data-key="{order}/{subtask}"]'), card)
        expect(card).to_contain_text(f"{subtask.capitalize()} order {order}")
        page.settle()


def optimal(name):
    return solve(load_scenario(name)).schedule()


def test_a_kitchen_study_from_consent_to_analysis(visit, serve, study_file, cli, tmp_path):
    server = serve("--study", study_file("kitchen", practice=True, consent=MARKUP, completion_code="C0DE"))
    page = visit(f"{server.url}?PROLIFIC_PID=5f3a&STUDY_ID=1")
    expect(page.locator(".consent")).to_have_text(MARKUP)
    page.get_by_role("checkbox").check()
    page.get_by_role("button", name="Begin").dblclick()
    for choices in ([1, 0, 0, 1], [1, 2, 0, 1]):
        page.tick_boxes(choices)
        page.press("Check and continue")
        expect(page.get_by_text("Not quite")).to_have_count(int(choices[1] != 2))

    page.get_by_role("button", name="Next tick").dblclick()
    page.settle()
    expect(page.locator("#tick")).to_have_text("2")
    play_round(page, [(tick + 2, *rest) for tick, *rest in optimal("practice")], by_keyboard)
    page.finish_round()
    page.press("Start round 1")

    expect(page.locator(".tip")).to_have_text("Tip: The chef should never plate.")
    expect(page.locator(".skill b")).to_have_text(["?"] * 9)
    moves = optimal("fully-staffed")
    play_round(page, moves[:4], by_drag)
    board = page.locator(".kitchen").text_content()
    page.reload()
    expect(page.locator(".kitchen")).to_have_text(board)
    second_tab = page.beside(page.url)
    play_round(second_tab, moves[4:8], by_click)
    expect(page.locator(".kitchen")).to_have_text(second_tab.locator(".kitchen").text_content())
    second_tab.close()
    play_round(page, moves[8:], by_drag)

    server.kill()
    page.keyboard.press("n")
    expect(page.locator("#offline")).to_be_visible()
    server.start()
    page.settle()
    expect(page.locator("#tick")).to_have_text(str(moves[-1].tick + 1))
    page.finish_round()
    expect(page.locator("h1")).to_have_text("All served in 20 ticks")
    expect(page.locator(".figure b")).to_have_text(["$0.10", "$0.75"])
    expect(page.locator(".schedules")).to_have_count(0)

    page.press("Start round 2")
    play_round(page, optimal("understaffed"), by_click)
    page.finish_round()
    page.press("Go to the survey")
    for name, value in {"Who?": "server", "Which task?": "cook", "How often?": "2"}.items():
        page.get_by_label(name).select_option(value)
    page.press("Finish")
    expect(page.locator(".code")).to_have_text("C0DE")

    log = cli("play", "export", server.database, "--json")["files"]["kitchen"]
    assert set(pd.read_csv(tmp_path / log)["vote"]) == {"server:cook:2"}
    (arm,) = cli("analyze", log, "--json")["arms"]
    assert (arm["arm"], arm["completed"], arm["mean"]) == ("algorithm", 1, 34)


def test_both_games_with_no_arguments_on_a_phone(visit, serve):
    page = visit(serve().url, **PHONE)
    page.press("Run the kitchen")
    page.press("Open the kitchen")
    assert fits_the_screen(page)
    play_round(page, optimal("fully-staffed"), by_touch)
    page.finish_round()
    expect(page.get_by_text("An optimal schedule: 20 ticks")).to_be_visible()
    expect(page.locator(".lane .span")).to_have_count(24)
    assert fits_the_screen(page)

    page.press("All games")
    for name in ("Play Quizbowl", "Start the practice", "Start the game"):
        page.press(name)
    for number in range(1, 11):
        page.press("Buzz")
        page.get_by_label("Your answer").fill("w" * 200)
        page.type_key("Enter")
        assert fits_the_screen(page)
        page.press("Next question" if number < 10 else "Finish")
    expect(page.locator(".figure b")).to_have_text(["−50", "0 of 10"])


def test_a_solo_quizbowl_study_from_practice_to_analysis(visit, serve, study_file, cli, question_in):
    arms = [{"name": "selective", "selector": "linucb-tuned"}]
    design = {"practice": True, "questions": 2, "arms": arms, "words_per_minute": 600, "answer_seconds": 600}
    server = serve("--study", study_file("quizbowl", **design))
    page = visit(server.url)
    page.get_by_label("Your participant ID").fill(MARKUP)
    page.press("Begin")
    page.press("Start the practice")
    page.wait_for_selector("#truth")  # nobody buzzes, so the screen then holds still

    left, middle, right = (
        page.locator(name).bounding_box()["x"] for name in (".alternatives", ".question", ".evidence")
    )
    assert left < middle < right
    would_buzz = load_bank("demo").autopilot[question_in(server)[0], -1]
    expect(page.locator("#guess")).to_have_css("color", "rgb(192, 38, 45)" if would_buzz else "rgb(32, 37, 43)")
    for name, shown in {
        "Alternatives": ".alternatives li",
        "Evidence highlights": ".evidence mark",
        "Evidence": ".evidence li",
        "Question highlights": "#question mark",
        "Autopilot": ".autopilot",
    }.items():
        assert "highlights" in name or page.locator(shown).count()  # a question may have no word to highlight
        page.get_by_role("switch", name=name, exact=True).click()
        expect(page.get_by_role("switch", name=name, exact=True)).not_to_be_checked()
        page.settle()
        expect(page.locator(shown)).to_have_count(0)

    page.press("Start the game")
    page.wait_for_selector("#question > :nth-child(2)")
    page.type_key("Space")
    heard, answer = page.inner_text("#question"), question_in(server)[1]
    server.kill()
    server.start()
    page.reload()
    expect(page.locator("#question")).to_have_text(heard)
    page.get_by_label("Your answer").fill(answer[:-1].lower())
    page.get_by_role("option", name=answer, exact=True).click()
    expect(page.locator("#points")).to_have_text("10")
    page.settle()

    page.press("Next question")
    page.press("Buzz")
    page.get_by_label("Your answer").fill(MARKUP)
    page.type_key("Enter")
    expect(page.locator(".verdict")).to_contain_text(MARKUP)
    page.press("Finish")
    expect(page.locator(".code")).not_to_be_empty()

    log = cli("play", "export", server.database, "--json")["files"]["quizbowl"]
    (arm,) = cli("analyze", log, "--json")["arms"]
    assert (arm["arm"], arm["completed"]) == ("selective", 1)
    assert arm["mean"] > 0


def test_a_room_plays_two_rounds_together(visit, serve, study_file, cli, question_in):
    design = {"mode": "rooms", "rooms": 1, "rounds": 2, "questions": 2, "players": 3}
    server = serve("--study", study_file("quizbowl", **design, words_per_minute=30, answer_seconds=600))
    first, second = pages = [visit(f"{server.url}?workerId=W{number}") for number in range(2)]
    for page in pages:
        page.press("Begin")
        page.press("Start the game")
    expect(first.locator(".figure b")).to_have_text("2 of 3")
    cli("play", "start", server.database)

    for number, (winner, loser) in enumerate([(first, second), (second, first)], start=1):
        # These keys only hurry the room along, so it doesn't matter if its timer gets there first.
        for page in pages:
            expect(page.locator(".meter").first).to_contain_text(f"Round{number}")
            page.type_key("n")
        winner.press("Buzz")
        expect(loser.get_by_text("Another player is answering")).to_be_visible()
        winner.get_by_label("Your answer").fill(question_in(server)[1])
        winner.type_key("Enter")
        expect(winner.locator("#points, .figure b").first).to_have_text("10")
        for page in pages:
            page.type_key("n")
    for page in pages:
        expect(page.locator(".figure b")).to_have_text(["10", "1 of 2"])

    log = cli("play", "export", server.database, "--json")["files"]["quizbowl"]
    assert cli("analyze", log, "--json")["arms"][0]["completed"] == 2
