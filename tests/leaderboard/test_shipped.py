"""The entries that ship with tipbench."""

import pytest

import tipbench
from tipbench.benchmarks.suites import load_suite
from tipbench.benchmarks.suites.versions import suite_at
from tipbench.benchmarks.tracks import get_track
from tipbench.envs.public_studies import public_studies
from tipbench.leaderboard.board import listings_of, rank_entries, ranked_entries
from tipbench.leaderboard.entries import SHIPPED, read_entries


@pytest.fixture(scope="module")
def listings():
    """Those that a maintainer has seen. A pull request's entry has no verdict yet."""
    return [one for one in listings_of(read_entries(SHIPPED)) if one.verdict or one.entry.about.author == "tipbench"]


@pytest.mark.slow
def test_a_maintainer_verified_every_cell_of_each(listings):
    for entry, verdict, status in listings:
        assert status == "verified" and verdict.about_hash and entry.faced_ranked_people, entry.key
        assert all(finding.detail.startswith(f"all {len(entry.rows)} ") for finding in verdict.findings[:3])
        assert not entry.unpublished or entry.unpublished.check in [finding.check for finding in verdict.findings]


def test_real_people_come_first_and_every_table_has_its_controls(listings):
    summaries = rank_entries(ranked_entries(listings, any_version=True))
    assert ["real" in summary.title for summary in summaries] == [True, True, False, False, False, False]
    for summary in summaries:
        assert len(summary.controls) >= 3
        assert {summary.family.score, *summary.rows["population"]} <= summary.family.glossary.keys()
        assert summary.standings["division"].get("offline", "warm") == "warm"


def test_the_readme_shows_each_leader_beside_its_controls(repository, listings):
    readme = (repository / "README.md").read_text(encoding="utf-8")
    for summary in rank_entries(ranked_entries(listings)):
        scores, controls = summary.standings, get_track(summary.rows["track"].iloc[0]).controls
        leader, digits = scores.index[0], summary.family.digits
        values = (
            *scores.loc[leader, ["score", "score_low", "score_high"]],
            *scores["score"][[controls.constant, controls.ai_alone]],
        )
        score, low, high, constant, alone = (f"{value:z.{digits}f}" for value in values)
        assert f"| `{leader}` | {score} ({low} to {high}) | {constant} | {alone} |" in readme


def test_a_change_to_one_track_leaves_the_others_ranked(listings):
    versions = load_suite("full").track_versions
    for listing in (one for one in listings if one.entry.manifest.suite == "full"):
        entry = listing.entry
        assert (not listing.why_unranked) == (entry.manifest.suite_version >= versions[entry.track]), entry.key


@pytest.mark.slow
def test_a_run_of_real_is_compared_with_entries_that_cover_only_some_of_its_tasks():
    standings = tipbench.compare(SHIPPED / "real-selectors-pooled", leaderboard=True).standings
    assert standings["algorithm"].value_counts()[["pooled", "disagreement"]].tolist() == [2, 1]


def test_the_real_suites_record_is_of_the_public_studies():
    record, studies = suite_at("real", load_suite("real").version), public_studies()
    assert record.suite_hash == load_suite("real").content_hash
    assert all(
        found == studies[task.partition("@")[2]].log_hash for task, found in record.data_hashes["selectors"].items()
    )
