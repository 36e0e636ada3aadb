import pytest

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.slow

BREAKABLE = """
from pathlib import Path

class Breakable:
    def __init__(self, configurations, n_players, n_features, seed):
        pass

    def select(self, players, contexts):
        if Path("break").exists():
            raise ValueError("broken")
        return [0]

    def update(self, players, contexts, arms, rewards):
        pass
"""

BACKWARDS = """
class Backwards:
    def __init__(self, configurations, n_players, n_features, seed):
        self.arm = len(configurations) - 1

    def select(self, players, contexts):
        return [self.arm]

    def update(self, players, contexts, arms, rewards):
        self.arm -= 1
"""


@pytest.fixture
def play(visit, serve, study_file, network):
    def start(**design):
        server = serve("--study", study_file("quizbowl", **design))
        link = network(server)
        tab = visit(f"{link.url}?id=1")
        tab.press("Begin", "Start the game")
        return server, link, tab

    return start


def test_typing_past_the_deadline_costs_one_answer_and_no_more(play):
    _, _, tab = play(answer_seconds=1)
    # Typed by the page, so that a busy machine can't put a long pause between two keys.
    tab.evaluate("""() => {
        const keys = [..."Johann Sebastian Bach"];
        const watcher = new MutationObserver(() => {
            if (!document.querySelector(".verdict")) return;
            watcher.disconnect();
            const typist = setInterval(() => {
                document.body.dispatchEvent(new KeyboardEvent("keydown", { key: keys.shift(), bubbles: true }));
                if (!keys.length) document.body.dataset.typed = clearInterval(typist);
            }, 150);
        });
        watcher.observe(document.body, { childList: true, subtree: true });
    }""")
    tab.press("Buzz")
    tab.wait_for_selector("body[data-typed]")
    expect(tab.locator("h1")).to_have_text("Question 1 of 4")
    expect(tab.locator("#points")).to_have_text("−5")
    tab.wait_for_timeout(2100)
    tab.type_key("n")
    expect(tab.locator("h1")).to_have_text("Question 2 of 4")


def test_what_was_typed_goes_in_at_the_deadline_on_a_slow_network(play, question_in):
    server, link, tab = play(answer_seconds=8)
    tab.press("Buzz")
    answer = question_in(server)[1]
    link.delay = 0.7
    tab.get_by_label("Your answer").fill(answer)
    expect(tab.locator(".verdict")).to_contain_text("Right!")


def test_a_reload_keeps_the_box_and_enter_takes_a_sole_completion(play, question_in):
    server, _, tab = play(answer_seconds=600)
    tab.press("Buzz")
    answer = question_in(server)[1]
    tab.get_by_label("Your answer").fill(answer[:-1])
    tab.reload()
    expect(tab.get_by_label("Your answer")).to_have_value(answer[:-1])
    expect(tab.get_by_role("option", selected=True)).to_have_text(answer)
    tab.type_key("Enter")
    expect(tab.locator("#points")).to_have_text("10")
    tab.press("Next question", "Buzz")
    expect(tab.get_by_label("Your answer")).to_have_value("")


def test_a_stalled_network_brings_a_notice_and_the_reading_waits(play):
    _, link, tab = play(answer_seconds=600)
    words = "() => document.querySelector('#question').textContent.trim().split(/\\s+/).length"
    tab.wait_for_selector("#question > :nth-child(3)")
    link.flowing.clear()
    expect(tab.locator("#offline")).to_be_visible()
    tab.wait_for_timeout(4000)
    before = tab.evaluate(words)
    tab.keyboard.press("Space")
    link.flowing.set()
    tab.wait_for_selector(".answer")
    assert tab.evaluate(words) <= before + 9  # about 20 would have been read meanwhile
    expect(tab.locator("#offline")).to_be_hidden()


def test_a_selector_that_raises_is_not_blamed_on_the_network(play, tmp_path):
    (tmp_path / "mine.py").write_text(BREAKABLE)
    server, _, tab = play(arms=[{"name": "mine", "selector": "mine.py:Breakable"}], answer_seconds=600)
    server.may_fail = True
    tab.press("Buzz")
    tab.get_by_label("Your answer").fill("no idea")
    tab.type_key("Enter")
    (tmp_path / "break").touch()
    tab.keyboard.press("n")
    expect(tab.locator("#fault")).to_contain_text("isn't you or your connection")
    expect(tab.locator("#offline")).to_be_hidden()
    assert "The selector of the arm 'mine' raised ValueError: broken" in server.log
    (tmp_path / "break").unlink()
    expect(tab.locator("h1")).to_have_text("Question 2 of 4")
    expect(tab.locator("#fault")).to_be_hidden()


def test_eight_tabs_of_one_browser_share_a_room(visit, serve, study_file):
    design = {"mode": "rooms", "rooms": 1, "players": 8, "words_per_minute": 30, "answer_seconds": 600}
    server = serve("--study", study_file("quizbowl", **design))
    tabs = [visit(f"{server.url}?id=0")]
    tabs += [tabs[0].beside(f"{server.url}?id={number}") for number in range(1, 8)]
    for tab in tabs:
        tab.press("Begin", "Start the game")
    for tab in tabs:
        tab.wait_for_selector(".quizbowl")
        tab.type_key("n")
    tabs[-1].press("Buzz")
    for tab in tabs[:-1]:
        expect(tab.get_by_text("Another player is answering")).to_be_visible()
        expect(tab.locator("#offline")).to_be_hidden()


def test_space_buzzes_after_the_resume_link_and_no_letter_is_lost_on_a_slow_network(play, question_in):
    server, link, tab = play(answer_seconds=600)
    tab.press("Resume link")
    tab.keyboard.press("Escape")
    expect(tab.get_by_role("button", name="Buzz")).to_be_enabled()
    answer = question_in(server)[1]
    link.flowing.clear()  # so the whole answer is typed before the server has heard of the buzz
    tab.keyboard.type(f" {answer}\n")
    assert not tab.locator("dialog").count()
    link.flowing.set()
    assert tab.locator(".verdict").inner_text().startswith("Right!")


def test_an_idle_second_tab_leaves_the_typed_answer_alone(play, question_in):
    server, link, tab = play(answer_seconds=5)
    idle = tab.beside(f"{link.url}?id=1")
    idle.wait_for_selector(".quizbowl")
    tab.route("**/api/move", lambda route: "answer" in route.request.post_data or route.continue_())  # the slower tab
    tab.press("Buzz")
    idle.wait_for_selector(".answer")
    tab.get_by_label("Your answer").fill(question_in(server)[1])
    assert idle.locator(".verdict").inner_text().startswith("Right!")


def test_a_long_question_follows_its_last_word_unless_it_has_been_scrolled_back(play):
    _, _, tab = play(words_per_minute=600)
    tab.set_viewport_size({"width": 220, "height": 500})
    box, word = tab.locator(".question"), lambda number: tab.wait_for_selector(f"#question > :nth-child({number})")
    word(24)
    assert box.evaluate("(box) => box.scrollTop > 0 && box.scrollHeight - box.scrollTop - box.clientHeight < 2")
    word(box.evaluate("(box) => { box.scrollTop = 0; return box.firstChild.childElementCount }") + 2)
    assert box.evaluate("(box) => box.scrollTop") == 0


def test_the_screen_says_when_the_guess_is_withheld_and_when_the_computer_plays(play, tmp_path):
    (tmp_path / "mine.py").write_text(BACKWARDS)
    arms = [{"name": "mine", "selector": "mine.py:Backwards"}]
    _, _, tab = play(arms=arms, teaming=True, words_per_minute=1200, answer_seconds=600)
    tab.wait_for_selector("#question > :nth-child(5)")
    tab.press("Buzz")
    assert "No guess this time" in tab.locator(".guess").inner_text() and not tab.locator(".take button").count()
    tab.keyboard.type("no idea\n")
    tab.press("Next question")
    expect(tab.locator(".guess")).to_contain_text("The computer plays for you")
    assert not tab.locator(".buzzer").count()
    expect(tab.locator(".verdict")).to_contain_text("The computer")
