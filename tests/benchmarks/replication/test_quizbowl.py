import numpy as np
import pytest

from tipbench.benchmarks.replication.quizbowl_study import AI_ONLY, CLAIMS, GroupResult, judge, run_study

AS_PUBLISHED = {"none": 0.5, "autopilot": 0.6, "random": 0.6, "everything": 0.66, AI_ONLY: 0.68, "selective": 0.69}


def made_up_study(means, noise=0.0):
    shown = np.where(np.arange(144)[:, None] < 40, [0.8, 0.4, 0.4, 0, 0], [0.3, 0.5, 0.7, 0, 0])
    wins = {name: np.full(144, mean + noise * (name == "selective")) for name, mean in means.items()}
    return dict.fromkeys(("crowd", "experts"), GroupResult(wins, shown, 0.1))


def test_the_published_pattern_passes_all_five_and_its_opposite_fails():
    assert all(judge(claim, [made_up_study(AS_PUBLISHED)] * 3).holds for claim in CLAIMS)
    weak = [made_up_study(AS_PUBLISHED | {"selective": 0.6})] * 3
    assert [judge(claim, weak).holds for claim in CLAIMS] == [False, False, False, True, True]


def test_a_lead_within_the_noise_does_not_hold():
    verdict = judge(CLAIMS[0], [made_up_study(AS_PUBLISHED, noise) for noise in (-0.1, 0.1, 0.1, 0)])
    assert (verdict.holds, verdict.found_rate) == (False, 0.75)


def test_a_study_has_the_papers_conditions_and_lengths():
    study = run_study("ratios-2019", 1000, 0)
    assert {name: len(wins) for name, wins in study["crowd"].wins.items()} == dict.fromkeys(AS_PUBLISHED, 60)
    assert set(study["experts"].wins) == set(AS_PUBLISHED) - {"none"} and study["experts"].shown.shape == (144, 5)


@pytest.mark.slow
def test_the_command_reports_every_finding_and_overwrites_nothing(cli, tmp_path):
    result = cli("replicate", "--game", "quizbowl", "--studies", 2, "--out", "here", "--json")["quizbowl"]
    assert [finding["claim"][0] for finding in result["findings"][:5]] == list("12345")
    assert all(finding["holds"] or finding["reason"] for finding in result["findings"])
    assert len(result["populations"]) == 5
    assert (tmp_path / "here/report.html").read_text().count("<img") == 3
    assert "tipbench replicate --game quizbowl --studies 2 --seed 0" in (tmp_path / "here/report.html").read_text()
    assert "--overwrite" in cli("replicate", "--out", "here", code=2).stderr


@pytest.mark.slow
def test_other_people_are_set_beside_the_findings_and_their_game_is_known(cli):
    (found,) = cli("replicate", "--population", "no-effect", "--studies", 2, "--json")["quizbowl"]["populations"]
    assert found == "no-effect"
    assert "nobody" in cli("replicate", "--population", "nobody", code=2).stderr
