import html
import re

import numpy as np
import pytest

import tipbench
from tipbench import Result
from tipbench.benchmarks.replication import kitchen
from tipbench.benchmarks.replication.kitchen_study import (
    CLAIMS,
    Run,
    as_the_paper_words_it,
    expected_figures,
    run_studies,
)
from tipbench.benchmarks.studies.kitchen.paper import paper_arms, paper_study
from tipbench.envs.kitchen.tips import parse_tip
from tipbench.synthetic_humans.kitchen.published import published_figures
from tipbench.synthetic_humans.kitchen.simulation import load_population


class Deaf:
    """People on whom no tip has any effect."""

    def play(self, rounds, players, seed, *, record=False):
        cohort = load_population("noisy").play(
            [round_._replace(tip=None) for round_ in rounds], players, seed, record=record
        )
        return type(cohort)(rounds, cohort.results, cohort.votes)


@pytest.fixture(scope="module")
def replication():
    return kitchen.replicate(seed=1000, studies=4)


def test_the_designs_have_the_papers_arms_and_sizes():
    tips = {study: [arm.tip for arm in paper_study(study).arms] for study in ("normal", "disrupted")}
    assert tips["normal"] == [None, "chef:plate:0", "chef:chop:1", "leave-idle"]
    assert tips["disrupted"] == [None, "server:cook:2", "sous-chef:plate:2", "server:cook:1"]
    assert [4 * paper_study(study).players for study in ("normal", "disrupted")] == pytest.approx([1317, 1011], abs=1)


def test_every_claim_is_true_of_the_published_figures():
    published = published_figures().set_index(kitchen.KEYS)["value"].to_dict()
    assert all(claim.is_found(Run(published, {}, frozenset(paper_arms()))) for claim in CLAIMS)


def test_people_who_ignore_tips_dont_replicate_their_effects():
    runs, _ = run_studies(Deaf(), 10, 1000)
    assert sum(len(run.beaten) for run in runs) <= 2  # of 60 comparisons
    assert all(sum(map(claim.is_found, runs)) <= 5 for claim in CLAIMS[:7])


def test_a_tips_twin_counts_as_the_same_tip():
    assert str(as_the_paper_words_it(parse_tip("sous-chef:cook:3"), "disrupted")) == "server:cook:1"
    assert str(as_the_paper_words_it(parse_tip("sous-chef:cook:3"), "normal")) == "sous-chef:cook:3"


@pytest.mark.slow
def test_every_published_figure_has_a_simulated_one_beside_it(replication):
    rows = [row for row in replication.data["figures"] if row["published"] is not None]
    assert len(rows) == len(published_figures())
    assert all(row["low"] <= row["simulated"] <= row["high"] for row in rows)


@pytest.mark.slow
def test_the_page_tallies_by_basis_and_states_no_failed_finding_as_a_fact(replication):
    page = html.unescape(Result("Studies", [replication.as_section()]).to_html())
    predicted = [finding.holds for finding in replication.findings if finding.basis == "predicted"]
    assert f"{sum(predicted)} of {len(predicted)} predicted" in page
    assert all(f"Doesn't hold: “{finding.claim}”" in page for finding in replication.findings if not finding.holds)
    assert "Phase I's mean ticks, from" in page


def test_every_failure_has_a_reason(replication):
    assert {finding.basis for finding in replication.findings} == {"fitted", "predicted", "assumed"}
    assert all(finding.holds or finding.reason for finding in replication.findings)


def test_studies_that_share_a_cohort_vary_as_separate_ones_do_around_the_expected_figures():
    people, count, players = load_population("calibrated"), 20, 50
    (runs, _), expected = run_studies(people, count, 1000, players), expected_figures(people)
    for (study, arm), rounds in paper_arms().items():
        ticks, key = people.play(rounds, 1000, 1001).results[1].ticks, (study, arm, "mean_ticks", 2)
        means, error = [run.figures[key] for run in runs], ticks.std() / players**0.5
        assert 0.5 < np.std(means) / error < 1.6
        assert [np.mean(means), ticks.mean()] == pytest.approx([expected[key]] * 2, abs=4 * error / count**0.5)


def test_tips_are_in_words(replication):
    page = Result("Studies", [replication.as_section()]).to_markdown()
    assert "The chef should never plate" in page and not re.search(r":(chop|cook|plate):\d|leave-idle", page)


def test_other_people_were_fitted_to_nothing():
    found = tipbench.replicate(population="greedy", studies=2, players=30).games
    assert list(found) == ["kitchen"]
    assert all("vote" in finding.claim for finding in found["kitchen"].findings if finding.basis == "fitted")
    assert not found["kitchen"].findings[1].holds


@pytest.mark.slow
def test_someone_who_answers_in_text_plays_one_study_and_no_more(tmp_path):
    games = set()

    class Model:
        def move(self, sight):
            games.add((sight.traits[0], sight.round))
            return "Hmm." if sight.game.tick == 0 and not sight.problems else str(sight.legal[-1])

    result = tipbench.replicate(population=Model(), players=2, out=tmp_path)
    assert len(games) == 2 * 5 * (3 + 6)
    found, lines = result.to_json()["kitchen"], (tmp_path / "transcript.jsonl").read_text().splitlines()
    assert found["replies"] == len(lines) > found["unusable_replies"] > 0
    assert sum(row["published"] is not None for row in found["figures"]) == len(published_figures())
    assert "replies named no legal move" in str(result) and "vote picks" not in str(result)
