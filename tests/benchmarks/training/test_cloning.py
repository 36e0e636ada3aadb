import numpy as np
import pytest

import tipbench
from tipbench.benchmarks.training.clone_examples import examples_of
from tipbench.synthetic_humans.kitchen import cloned


def test_a_clone_plays_on_the_features_that_its_traces_would_train_it_on(monkeypatch):
    played, features = [], cloned.move_features
    monkeypatch.setattr(cloned, "move_features", lambda choices: played.append(features(choices)) or played[-1])

    class InWorkerOrder(cloned.Clone):
        """As traces list a tick's assignments."""

        def moves(self, sights):
            super().moves(sights)
            return np.where(sights.luck < 0.4, 0, sights.masks[:, 1:].argmax(axis=1) + 1)

    games = tipbench.simulate("understaffed", InWorkerOrder(cloned.cloned().layers), players=1, tip="server:cook:2")
    np.testing.assert_array_equal(np.vstack(played), examples_of([games]).features)


def test_the_shipped_clone_follows_a_tip_in_a_kitchen_that_it_never_saw():
    kitchen = tipbench.load_scenario("generated-3000")
    unaided = tipbench.simulate(kitchen, "cloned", players=150)
    tip = min(tipbench.count_tips(kitchen), key=lambda tip: abs(unaided.matches(tip).mean() - 0.25))
    assert tipbench.simulate(kitchen, "cloned", players=150, tip=tip).matches(tip).mean() > 0.4
    assert unaided.finished.mean() > 0.9


@pytest.mark.slow
def test_ones_own_traces_can_be_cloned(tmp_path):
    pytest.importorskip("d3rlpy")
    source = tipbench.simulate("understaffed", "fixed-roles", players=60)
    tipbench.write_traces(source, tmp_path / "games.csv")
    made = tipbench.clone(tmp_path / "games.csv", out=tmp_path / "mine.npz")
    assert made.about["held_out_log_loss"] < 0.6 * made.about["chance_log_loss"]
    alone, advised = (tipbench.simulate("understaffed", tmp_path / "mine.npz", tip=t) for t in (None, "server:cook:2"))
    assert alone.ticks.mean() == pytest.approx(source.ticks.mean(), abs=2)
    assert "ignores tips" in made.notes[0] and np.array_equal(alone.ticks, advised.ticks)
    with pytest.raises(tipbench.InputError, match="overwrite"):
        tipbench.clone(source, out=tmp_path / "mine.npz")


@pytest.mark.parametrize("content", [b"", b"text", None])
def test_another_file_is_not_a_clone(tmp_path, content):
    path = tmp_path / "other.npz"
    np.savez(path, about="{}") if content is None else path.write_bytes(content)
    with pytest.raises(tipbench.InputError, match="isn't a population from"):
        tipbench.simulate("practice", path)
