"""The site, in Chromium."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from tipbench import InputError
from tipbench.leaderboard.entries import ENTRIES

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)></script>{{7*7}}"
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
SHOWN = "#selectors [data-population]:visible"


@pytest.fixture(scope="module")
def index(original_run, with_small_suites, command, vouch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("board")
    adding = "leaderboard", "add", original_run, "--entries", folder / "entries"
    with with_small_suites():
        command(*adding, "--built-in")
        hostile = "--name", MARKUP, "--author", MARKUP + "x" * 150, "--method", MARKUP, "--code", "javascript:alert(1)"
        command(*adding, "--track", "selectors", *hostile)
        vouch(folder / "entries")
        command(*adding, "--track", "tips", "--name", "Unverified", "--author", "A", "--method", "M", "--code", "C")
        command("leaderboard", "build", "--entries", folder / "entries", "--out", folder / "site")
    return (folder / "site" / "index.html").as_uri()


@pytest.fixture
def open_index(browser, index):
    """The test fails on a script error, a blocked script, a dialog, or a request for anything but the site's files."""
    pages, faults = [], []

    def open_page(address="#track=selectors", **options):
        pages.append(page := browser.new_page(**options))
        page.set_default_timeout(120_000)
        for event in ("pageerror", "dialog", "console"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda request: request.url.startswith(index.rpartition("/")[0]) or faults.append(request))
        page.goto(index + address)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults


def column(page, number, group=1):
    cells = page.locator(f"{SHOWN} tbody:nth-of-type({group}) tr:not(.group) > :nth-child({number})")
    return cells.evaluate_all("cells => cells.map(cell => cell.firstChild.textContent)")


def test_tables_sort_and_filter_and_plots_follow_the_scores(open_index, original_run):
    rows = pd.read_csv(original_run / "results.csv").query("track == 'selectors'").replace("my selector", MARKUP)
    rows = rows[~rows["algorithm"].isin(["offline", "ai-only"])]
    page = open_index()
    page.locator(SHOWN).get_by_role("button", name="mean EW").click()
    for population in ("all populations", "overload", "ratios-2019"):
        page.locator("#selectors select").select_option(population)
        own = rows if population == "all populations" else rows[rows["population"] == population]
        means = own.groupby("algorithm")["score"].mean().sort_values(ascending=False)
        assert (column(page, 2), column(page, 3)) == (list(means.index), [f"{mean:.3f}" for mean in means])
        dots = [dot.bounding_box()["x"] for dot in page.locator(f"{SHOWN} tbody:first-of-type circle").all()]
        assert len(dots) >= len(means) - 1  # the last may be off the scale
        assert pd.Series(dots, means.index[: len(dots)]).corr(means) > 0.9999
    page.locator(SHOWN).get_by_role("button", name="mean EW").press("Enter")
    assert column(page, 2) == list(means.index[::-1])
    page.locator(SHOWN).get_by_role("button", name="entry").click()
    assert column(page, 2)[1:] == ["everything", "none", "random"]
    assert [(column(page, 1, group), column(page, 2, group)) for group in (2, 3)] == [
        (["1"], ["offline"]),
        (["ref."], ["ai-only"]),
    ]


def test_the_address_keeps_the_track_population_and_sort(open_index):
    def shown(page):
        view = page.locator("[data-population]:visible")
        sorts = view.locator("[aria-sort]").evaluate_all("all => all.map(one => [one.textContent, one.ariaSort])")
        return page.locator("section:visible h2").inner_text(), page.locator("select:visible").input_value(), sorts

    page = open_index("")
    states = [shown(page)]
    for step in (
        lambda: page.get_by_role("link", name="Quizbowl selectors").click(),
        lambda: page.locator("#selectors select").select_option("overload"),
        lambda: page.locator(SHOWN).get_by_role("button", name="regret").click(),
    ):
        step()
        page.locator("#selectors").wait_for()
        states.append(shown(page))
    assert states[0] == ("Kitchen tips", "all populations", [])
    assert states[-1] == ("Quizbowl selectors", "overload", [["regret", "ascending"]])
    assert "three times the attention" in page.locator(f"{SHOWN} .people").inner_text()
    assert "before a typical opponent" in page.locator("#selectors dl").inner_text()
    assert shown(open_index("#" + page.url.partition("#")[2])) == states[-1]
    page.get_by_role("link", name="everything").click()
    page.wait_for_url("**/entries/*")
    page.get_by_role("button", name="population").click()  # its own table's order isn't the leaderboard's
    assert shown(open_index(page.locator("#back").evaluate("link => link.hash"))) == states[-1]
    page.go_back()
    page.go_back()
    assert shown(page) == states[-1]
    for state in states[-2::-1]:
        page.evaluate("() => new Promise(done => { addEventListener('hashchange', () => done()); history.back(); })")
        assert shown(page) == state
    assert shown(open_index("#selectors"))[0] == "Quizbowl selectors"
    assert shown(open_index("#track=nothing&population=%22&sort=%3C")) == states[0]


def test_an_unverified_entry_is_listed_and_not_ranked(open_index):
    page = open_index("#track=tips")
    assert "Unverified" not in page.locator("#tips").inner_text()
    assert "it hasn't been verified" in page.locator("li", has_text="Unverified").inner_text()


def test_entrants_text_is_text_and_pages_fit_a_phone(open_index):
    page, fits = open_index(**PHONE), "() => document.documentElement.scrollWidth <= screen.width"
    assert page.evaluate(fits) and not page.locator("img").count()
    page.get_by_role("link", name=MARKUP).tap()
    page.wait_for_url("**/entries/*")
    assert page.locator("h1").inner_text() == page.locator(".method").inner_text() == MARKUP
    assert page.evaluate(fits) and not page.locator("img, a[href^=javascript]").count()
    assert page.locator("pre").inner_text().startswith("tipbench run --suite full --track selectors")
    page.get_by_role("link", name="The leaderboard").tap()
    page.wait_for_url("**/index.html#track=selectors")


def test_a_rebuild_replaces_only_its_own_pages(run, command, vouch):
    building = "leaderboard", "build", "--entries", ENTRIES
    command("leaderboard", "add", run, "--built-in")
    vouch(ENTRIES)
    Path("site").mkdir()
    Path("site/index.html").write_text("mine")
    with pytest.raises(InputError, match="isn't a page of an earlier build"):
        command(*building)
    command(*building, "--overwrite")
    Path("site/entries/notes.html").write_text("mine")
    shutil.rmtree(ENTRIES / "tips-random")
    done = command(*building, "--markdown", "--top", 1)
    printed, below = done.stdout, done.stderr.partition("Quizbowl selectors, also on the site: ")[2]
    assert below and f"| {below.split()[0].strip(',.')} |" not in printed.partition("**Kitchen")[0]
    assert not Path("site/entries/tips-random.html").exists() and Path("site/entries/notes.html").exists()
    assert printed.startswith("**Quizbowl selectors") and "| warm 1 | offline |" in printed


def test_a_build_names_every_entry_that_it_left_unranked(run, command):
    command("leaderboard", "add", run, "--built-in")
    building, names = ("leaderboard", "build", "--entries", ENTRIES), {path.name for path in ENTRIES.iterdir()}
    assert command(*building, "--json")["unranked"] == dict.fromkeys(names, "it hasn't been verified")
    said = command(*building, "--markdown").stderr
    assert len(names) > 5 and all(name in said for name in names)


def test_a_phone_shows_score_regret_and_normalised_score(open_index):
    button = open_index(**PHONE).locator(SHOWN).get_by_role("button", name="normalised").bounding_box()
    assert button["x"] + button["width"] <= PHONE["viewport"]["width"]


@pytest.mark.parametrize("width", [360, 768, 1024])
def test_a_narrow_screen_shows_the_column_that_is_sorted_by_without_scrolling(open_index, width):
    page = open_index("#track=selectors&sort=seconds&order=ascending", viewport={"width": width, "height": 740})
    assert page.locator(SHOWN).get_by_role("button", name="seconds").is_visible()
    assert page.locator(f"{SHOWN} caption").inner_text() == "Sorted by seconds, ascending"
    assert page.locator(f"{SHOWN} .scroll").evaluate("box => box.scrollWidth <= box.clientWidth")
