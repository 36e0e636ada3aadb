import pytest

from tipbench.benchmarks.studies.api.study_file import load_study, parse_study
from tipbench.benchmarks.studies.design import built_in_studies
from tipbench.benchmarks.studies.kitchen.paper import study_rounds
from tipbench.core.errors import InputError

ROUNDS = '[[rounds]]\nscenario = "understaffed"\n'


@pytest.mark.parametrize("name", built_in_studies())
def test_a_design_survives_being_stored(name):
    study = load_study(name)
    assert parse_study(study.model_dump()) == study


@pytest.mark.parametrize("name", ["normal", "disrupted"])
def test_phase_one_is_the_design_with_no_tip(name):
    assert load_study(name).rounds_with(phase=1) == study_rounds(name, phase=1)


@pytest.mark.parametrize(
    ("name", "number", "ticks", "pay"),
    [
        ("disrupted", 1, 20, 0.85),
        ("disrupted", 2, 21, 0.45),
        ("disrupted", 2, 27, 0.10),
        ("disrupted", 3, 34, 0.85),
        ("disrupted", 6, 38, 0.25),
        ("normal", 3, 20, 1.35),
        ("normal", 1, 26, 0.35),
        ("normal-phase-1", 1, 22, 0.45),
    ],
)
def test_pay_is_the_papers(name, number, ticks, pay):
    assert load_study(name).round_pay(number, ticks) == pay
    assert load_study(name).round_pay(number, ticks, finished=False) == 0


def test_files_are_found_beside_the_study(tmp_path, repository):
    (tmp_path / "diner.toml").write_text((repository / "envs/kitchen/scenarios/understaffed.toml").read_text())
    (tmp_path / "study.toml").write_text('\ufeff[[rounds]]\r\nscenario = "diner.toml"\r\n')
    study = load_study(tmp_path / "study.toml")
    assert study.rounds_of(study.arms[0])[0].scenario.name == "diner"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("format_version = 2\nnovelty = 1\n" + ROUNDS, "newer tipbench"),
        ('game = "chess"', "Unknown game"),
        ("dropout = 10\n" + ROUNDS, "dropout"),
        ("dropout = nan\n" + ROUNDS, "dropout"),
        ("playrs = 10\n" + ROUNDS, "playrs: unknown key"),
        (ROUNDS + '[[arms]]\nname = "a"\ntip = "chef:cook:1"', "arm 'a': Unknown understaffed worker"),
        (ROUNDS + '[[arms]]\nname = "a"\n[[arms]]\nname = "A"', "two arms are named"),
        (ROUNDS + 'tip = "none"\n[[arms]]\nname = "a"\ntip = "keep-busy"', "would never be shown"),
        ('game = "quizbowl"\nquestions = 10\nrounds = 3\n[[arms]]\nname = "a"\nselector = "none"', "evenly"),
        ('game = "quizbowl"\n[[arms]]\nname = "a"\nselector = "random"\nsettings.seed = 1', "'seed' isn't a setting"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(InputError, match=rf"study\.toml: .*{cause}"):
        load_study(tmp_path / "study.toml")
