import pytest

import tipbench

expect = pytest.importorskip("playwright.sync_api").expect


def test_a_resume_link_moves_a_place_and_a_release_retires_it(visit, serve, study_file):
    server = serve("--study", study_file("kitchen"))
    first = visit(f"{server.url}?participant=P1")
    first.enter_kitchen()
    first.type_key("n")
    first.press("Resume link")
    link = first.locator("dialog .link").inner_text()
    first.press("Close")

    second = visit(first.url)
    second.get_by_role("checkbox").check()
    second.press("Begin")
    expect(second.locator(".error")).to_contain_text("open your resume link")
    second.evaluate("(link) => setTimeout(() => (location.href = link))", link)
    expect(second.locator("#tick")).to_have_text("1")
    assert second.url == first.url

    tipbench.release_participant(server.database, "P1")
    first.reload()
    first.get_by_role("checkbox").check()
    first.press("Begin")
    expect(first.locator(".error")).to_contain_text("moved your place")
    third = visit(link)
    expect(third.locator(".notice")).to_contain_text("no longer works")
    third.get_by_role("checkbox").check()
    third.press("Begin")
    expect(third.locator("#tick")).to_have_text("1")


def test_a_worker_keeps_their_survey_and_gets_a_corrected_code(visit, serve, study_file):
    study = study_file("kitchen", rounds=[{"scenario": "understaffed"}], completion_code="TYP0")
    server = serve("--study", study)
    tab = visit(f"{server.url}?PROLIFIC_PID=W1")
    tab.enter_kitchen()
    for _ in range(50):
        tab.keyboard.press("n")
    tab.press("Go to the survey")
    answers = {"Who?": "server", "Which task?": "cook", "How often?": "2"}
    for name, value in answers.items():
        tab.get_by_label(name).select_option(value)
    tab.get_by_label("What was your strategy?").fill("Wait\nand see.")
    tab.reload()
    for name, value in (answers | {"What was your strategy?": "Wait\nand see."}).items():
        expect(tab.get_by_label(name)).to_have_value(value)
    tab.press("Finish")
    expect(tab.locator(".code")).to_have_text("TYP0")

    server.kill()
    study.write_text(study.read_text().replace("TYP0", "RIGHT"))
    server.start()
    expect(tab.locator(".code")).to_have_text("RIGHT")


def test_casual_games_outlast_the_menu_back_and_other_tabs(visit, serve):
    server = serve()
    tab = visit(server.url)
    other = tab.beside(server.url)
    tab.press("Run the kitchen", "Open the kitchen", "Next tick")
    other.press("Play Quizbowl")
    expect(other.locator("h1")).to_have_text("Answer trivia with a computer")

    tab.go_back()
    expect(tab.locator(".saved li p")).to_have_text(["Not started", "Round 1, tick 1"])
    tab.go_forward()
    tab.press("All games")
    tab.page.once("dialog", lambda question: question.accept())
    tab.get_by_role("button", name="Discard").first.click()
    expect(tab.locator(".saved li")).to_have_count(1)
    tab.press("Carry on")
    expect(tab.locator("#tick")).to_have_text("1")
