import pytest

pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.slow

COACH = """
class Wordy:
    def advise(self, briefing, rng):
        return [["sous-chef:plate:3", "leave-idle"] for _ in briefing.people]
"""


def test_two_tips_can_be_read_without_scrolling(visit, serve, study_file, tmp_path):
    (tmp_path / "wordy.py").write_text(COACH)
    rounds = [{"scenario": "fully-staffed", "tip": "none"}, {"scenario": "fully-staffed"}]
    study = study_file("kitchen", rounds=rounds, arms=[{"name": "coached", "coach": "wordy.py:Wordy"}])
    tab = visit(f"{serve('--study', study).url}?id=1")
    tab.enter_kitchen()
    for _ in range(50):
        tab.keyboard.press("n")
    tab.press("Start round 2")
    assert tab.locator(".tip span span").count() == 2
    assert tab.locator(".banners").inner_text() == "You have a new tip."
    for width, height in [(375, 553), (667, 375), (1280, 720)]:
        tab.set_viewport_size({"width": width, "height": height})
        assert tab.locator(".tip").evaluate("(tip) => tip.scrollHeight <= tip.clientHeight"), (width, height)
