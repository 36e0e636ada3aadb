"""The jobs of `bank`, `train` and `dataset`, from Python."""

import gymnasium
import pytest

import tipbench
from tipbench.agents.guessers.tfidf import TfidfGuesser
from tipbench.envs.quizbowl.questions import read_questions


def test_a_bank_is_built_from_questions_and_a_guesser_in_memory_and_writes_nothing(repository, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    demo = repository / "envs" / "quizbowl" / "demo"
    test, guesser = read_questions(demo / "test.json").questions, TfidfGuesser(ignore_stop_words=True)
    bank = tipbench.build_bank(str(demo / "train.json"), test, guesser=guesser)
    built, shipped = tipbench.describe_bank(bank), tipbench.describe_bank("demo")
    assert built["accuracy_by_position"] == shipped["accuracy_by_position"] and built["guesser"] == "TfidfGuesser"
    assert gymnasium.make("tipbench/Quizbowl-v0", bank=bank).reset(seed=0)[1]["words_read"] == 4
    assert not list(tmp_path.iterdir())
    with pytest.raises(tipbench.InputError, match="already made"):
        tipbench.build_bank(test, test, guesser=guesser, settings={"pair_weight": 1})


def test_train_returns_the_expert_and_its_game(tmp_path):
    result = tipbench.train("understaffed", "exact", out=str(tmp_path / "game.csv"))
    assert result.ticks == result.optimal_ticks == 34 and result.model is result.learned_from is None
    assert tipbench.expert_game(result.game.scenario, result.expert).ticks.tolist() == [34]
    assert tipbench.read_games(tmp_path / "game.csv", "understaffed").ticks.tolist() == [34]


def test_train_keeps_off_the_scenario_file_that_a_trace_brings(tmp_path, repository):
    kitchen = tmp_path / "mine.toml"
    kitchen.write_text((repository / "envs" / "kitchen" / "scenarios" / "practice.toml").read_text())
    tipbench.train(kitchen, "exact", out=tmp_path / "game.csv")
    with pytest.raises(tipbench.InputError, match="would replace the input"):
        tipbench.train("mine", "bc", games=tmp_path / "game.csv", out=kitchen, overwrite=True)


@pytest.mark.slow
def test_datasets_are_written_and_described(tmp_path):
    pytest.importorskip("minari")
    (written,) = tipbench.make_datasets("practice", tmp_path, standard="expert", players=2)
    assert (written.path, written.about["episodes"]) == (tmp_path / "practice-expert-v0", 6)
    assert written.about["ref_max_score"] == -tipbench.solve(written.scenario).optimal_ticks()
    with pytest.raises(tipbench.InputError, match="Did you mean 'minari'"):
        tipbench.make_datasets("practice", tmp_path, standard="expert", format="minary")
