"""In these studies item n's answer is option n % 3, and its advice is wrong where n % 4 is 0."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import tipbench
from tipbench.core.errors import InputError
from tipbench.envs.decisions.reading import read_log
from tipbench.play.messages import RefusedError
from tipbench.play.studies import one_study

CHOICES = [[], ["advice"], ["advice", "confidence", "map"], ["hand over"]]
ARMS = [
    {"name": "control", "show": []},
    {"name": "explained", "show": ["advice", "confidence", "reasons"]},
    {"name": "adaptive", "selector": "random", "choices": CHOICES},
]
SPY = """
import json, pathlib
import numpy as np

class Spy:
    def __init__(self, configurations, n_players, n_features, seed, feature_names):
        assert feature_names[0] == "disagreement" and len(feature_names) == n_features
        self.rng = np.random.default_rng(seed)

    def probabilities(self, players, contexts):
        return np.where(contexts[:, :1] == 1, [0.1, 0.9], [0.7, 0.3])

    def select(self, players, contexts):
        if pathlib.Path(__file__).with_name("broken").exists():
            raise RuntimeError("broken")
        return (self.rng.random(len(players)) < self.probabilities(players, contexts)[:, 1]).astype(int)

    def update(self, players, contexts, arms, rewards):
        pass
"""


def number(player):
    return int(player.view["trial"]["text"].split()[1])


def step(player, right=True, **details):
    if player.person.stage == "instructions" or player.view["trial"]["step"] in ("handed over", "feedback"):
        return player.do("continue")
    return player.do("answer", option=(number(player) + (not right)) % 3, **details)


def finish(player, **details):
    while player.person.stage != "done":
        step(player, **details)
    return player


def exported(study, folder):
    return pd.read_csv(tipbench.export_study(study.database, folder / "logs").files["decisions"])


def edit_items(folder, change):
    items = pd.read_csv(folder / "items.csv", dtype=str)
    change(items)
    items.to_csv(folder / "items.csv", index=False)


@pytest.mark.slow
@pytest.mark.parametrize("first_answer", [True, False])
def test_a_page_gets_only_what_its_trial_shows_and_the_log_says_what_that_was(site, tmp_path, first_answer):
    study = site("decisions", arms=ARMS, first_answer=first_answer, trials=12, pay={"correct": 0.1})
    flow, rng, seen = study.host.flows["study"], np.random.default_rng(0), []
    for player in [study.join() for _ in range(9)]:
        step(player)
        while player.person.stage != "done":
            view, n, turn = player.view, number(player), player.person.state["turn"]
            text, trial = json.dumps(view), view["trial"]
            assert "secret" not in text and "987" not in text and "feedback" not in trial and view["earned"] == 0
            images = {name: flow.image(player.person, f"{turn}-{name}") for name in ("case", "0", "1", "map")}
            assert images.pop("case").path.name == f"secret-case-{n}.png"
            assert not flow.image(player.person, f"{turn + 1}-case")
            names = [part["name"] for part in trial["explanations"]]
            assert [image.path.name for image in images.values() if image] == [f"secret-map-{n}.png"] * ("map" in names)
            assert ("Because" in text) == ("reasons" in names)
            shown = trial["advice"] is not None, trial["confidence"] is not None, "+".join(names) or "none"
            if trial["step"] == "first":
                assert shown == (False, False, "none") and not trial["handed_over"]
            else:
                seen.append((player.person.pseudonym, f"secret-{n}", *shown, trial["handed_over"]))
            step(player, right=rng.random() < 0.6)
    log = exported(study, tmp_path)
    said = log.person, log["item"], log.advice_shown, log.advice_confidence.notna(), log.explanation, log.handed_over
    assert sorted(zip(*said, strict=True)) == sorted(seen)
    assert log.groupby("condition").propensity.agg(set).to_dict() == {
        "adaptive": {0.25},
        "control": {1},
        "explained": {1},
    }
    assert (log.final_right == log.advice_right)[log.handed_over == 1].all() and log.handed_over.any()
    assert ("own_right" in log) == first_answer and (log.seconds >= 0).all()
    assert tipbench.study_progress(study.database).earned == pytest.approx(0.1 * log.final_right.sum())
    assert len(read_log(tmp_path / "logs/decisions.csv")) == 9 * 12
    estimate = tipbench.evaluate(tmp_path / "logs/decisions.csv", "random", condition="adaptive", study=study.study)
    assert estimate.estimates["inverse propensity"].value == pytest.approx(
        log.final_right[log.condition == "adaptive"].mean()
    )


def test_items_are_drawn_equally_in_each_arm_and_overall_across_restarts(site):
    study, orders = site("decisions", arms=ARMS, trials=5), []
    for count in range(20):
        if count % 7 == 0:
            study.restart()
        step(player := study.join())
        orders.append((player.person.arm, tuple(player.person.state["items"])))
        for arm, slack in ((player.person.arm, 1), (None, 2)):
            drawn = Counter(item for name, items in orders if arm in (name, None) for item in items)
            counts = [drawn[f"secret-{n}"] for n in range(12)]
            assert max(counts) - min(counts) <= slack
    assert len({items for _, items in orders}) == 20 and all(len(set(items)) == 5 for _, items in orders)


def test_practice_checks_confidence_feedback_and_pay(site, study_file, tmp_path):
    study_file("decisions")
    edit_items(tmp_path, lambda items: items.insert(0, "phase", ["Practice", "attention", *[""] * 10]))
    study = site("decisions", ask_confidence=True, feedback=True, pay={"completion": 2, "trial": 0.01, "correct": 0.1})
    player = study.join()
    assert step(player)["trial"]["practice"]
    for refused in ({"option": 0}, {"option": 3, "confidence": 1}, {"option": 0, "confidence": 6}):
        with pytest.raises(RefusedError):
            player.do("answer", **refused)
    step(player, confidence=1)
    assert step(player, right=False, confidence=1)["trial"]["feedback"] == {"answer": 0, "right": False}
    step(player)
    while player.person.stage != "done":
        is_final = player.view["trial"]["step"] == "final" and number(player) != 1
        step(player, right=is_final, confidence=5 if is_final else 3)
    assert player.view["earned"] == pytest.approx(2 + 4 * 0.11)
    log = exported(study, tmp_path)
    assert log.trial.tolist() == [1, 2, 3, 4] and not {"secret-0", "secret-1"} & set(log["item"])
    assert log.checks_failed.tolist() == [1] * 4 and log.final_belief.tolist() == log.final_agrees.tolist()
    assert log.own_belief.to_numpy() == pytest.approx(np.where(log.own_agrees, 2 / 3, 1 / 6), abs=1e-6)
    assert ".0," not in (tmp_path / "logs/participants.csv").read_text().split("done,")[1].split(",", 1)[1]


def test_an_answer_counts_once_and_a_first_answer_cannot_be_taken_back(site):
    study = site("decisions")
    step(player := study.join())
    at = player.person.step
    first = player.do("answer", option=1, request="r")
    study.restart()
    assert player.do("answer", option=1, request="r", step=at)["trial"] == first["trial"]
    with pytest.raises(RefusedError, match="moved on"):
        player.do("answer", option=2, step=at)
    assert (player.view["trial"]["own"], player.view["trial"]["step"]) == (1, "final")


def test_propensities_are_the_selector_s_and_its_failure_loses_nothing(site, tmp_path):
    (tmp_path / "spy.py").write_text(SPY)
    study = site("decisions", arms=[{"name": "spy", "selector": "spy.py:Spy", "choices": CHOICES[:2]}], trials=12)
    step(player := study.join())
    before = player.view
    (tmp_path / "broken").touch()
    with pytest.raises(RefusedError, match="fault of its own"):
        step(player)
    assert player.view == before and "broken" in tipbench.study_progress(study.database).fault
    (tmp_path / "broken").unlink()
    study.wait(4)
    finish(player)
    log = exported(study, tmp_path)
    advising = np.where(log.own_agrees == 0, 0.9, 0.3)
    assert len(log) == 12 and log.propensity.to_numpy() == pytest.approx(
        np.where(log.advice_shown, advising, 1 - advising)
    )


@pytest.mark.slow
def test_a_selector_restarted_at_every_step_chooses_as_one_never_stopped(site):
    histories = []
    for restarts in (False, True):
        study = site("decisions", arms=[{"name": "adaptive", "selector": "pooled", "choices": CHOICES}], trials=8)
        study.store.set_setting("secret", "the same")
        study.restart()
        player = study.join()
        study.store.execute("UPDATE participants SET pseudonym = 'same'")
        while player.person.stage != "done":
            step(player, right=player.person.step % 3 == 0)
            if restarts:
                study.restart()
        histories.append(study.store.execute("SELECT * FROM selector_calls").fetchall())
    assert histories[0] == histories[1] and len(histories[0]) == 16


def test_everyone_with_an_arm_is_in_the_log_even_without_the_items_file(site, tmp_path):
    study = site("decisions")
    _, leaves, begins, _reads = players = [finish(study.join()), *(study.join() for _ in range(3))]
    for player in [leaves] * 4 + [begins]:
        step(player)
    study.store.execute("UPDATE participants SET active = 0 WHERE number = ?", leaves.person.number)
    (tmp_path / "items.csv").unlink()
    log = (
        exported(study, tmp_path)
        .groupby("person")
        .agg({"trial": "max", "final_right": "count", "player_status": "first"})
    )
    rows = log.loc[[player.person.pseudonym for player in players[:3]]].to_numpy().tolist()
    assert rows == [[4, 4, "finished"], [2, 1, "dropped_out"], [1, 0, "playing"]] and len(log) == 3
    assert len(read_log(tmp_path / "logs/decisions.csv")) == 7


def test_items_and_images_may_not_change_once_someone_has_joined(site, study_file, tmp_path):
    study = site("decisions")
    study.join()
    edit_items(tmp_path, lambda items: items.pop("notes"))
    study_file("decisions", unaided_accuracy=0.5, smallest_gain=0.1)
    study.restart()
    Image.new("RGB", (9, 9)).save(tmp_path / "secret-map-3.png")
    with pytest.raises(InputError, match=r"has changed since \(items\)"):
        study.restart()


def test_items_that_can_be_piloted_but_not_shown_are_refused_with_their_line(study_file, tmp_path):
    study = str(study_file("decisions"))
    picture = tmp_path / "secret-map-2.png"
    Image.new("RGB", (9, 9)).save(tmp_path / "scan.tiff")
    for content in (picture.read_bytes()[:-20], (tmp_path / "scan.tiff").read_bytes(), b"not a picture"):
        picture.write_bytes(content)
        with pytest.raises(InputError, match=r"items.csv, line 4: secret-map-2.png can't be read"):
            one_study(study)
    edit_items(tmp_path, lambda items: list(map(items.pop, ["text", "image", "fact_size"])))
    assert tipbench.load_study(study).trials == 4
    with pytest.raises(InputError, match=r"line 2: there is nothing to show"):
        one_study(study)
