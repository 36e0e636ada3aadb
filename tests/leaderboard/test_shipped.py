"""The entries that ship with tipbench."""

import pytest

import tipbench
from tipbench.benchmarks.suites import load_suite
from tipbench.benchmarks.suites.versions import suite_at
from tipbench.benchmarks.tracks import get_track
from tipbench.envs.decisions.studies import public_studies
from tipbench.leaderboard.board import listings_of, rank_entries, ranked_entries
from tipbench.leaderboard.entries import SHIPPED, read_entries
from tipbench.leaderboard.signing import maintainers


@pytest.fixture(scope="module")
def listings():
    """Those that a maintainer has seen. A pull request's entry has no verdict yet."""
    return [one for one in listings_of(read_entries(SHIPPED)) if one.verdict or one.entry.about.author == "tipbench"]


def test_a_maintainer_verified_every_cell_of_each(listings):
    for entry, verdict, status in listings:
        assert status == "verified" and verdict.signer in maintainers() and not entry.why_unranked, entry.key
        assert all(finding.detail.startswith(f"all {len(entry.rows)} ") for finding in verdict.findings[:3])
        assert not entry.unpublished or entry.unpublished.check in [finding.check for finding in verdict.findings]


def test_real_people_come_first_and_every_table_has_its_controls(listings):
    summaries = rank_entries(ranked_entries(listings))
    assert ["real" in summary.title for summary in summaries] == [True, True, False, False, False, False]
    for summary in summaries:
        assert summary.controls == list(get_track(summary.track).controls)
        assert {summary.family.score, *summary.rows["population"]} <= summary.family.glossary.keys()
        assert summary.standings["division"].get("offline", "warm") == "warm"


def test_the_readme_shows_the_tables_that_the_entries_give(repository, tmp_path):
    readme = (repository / "README.md").read_text(encoding="utf-8")
    for table in tipbench.build_leaderboard(tmp_path, entries=SHIPPED, top=3).tables:
        assert all(f"| {' | '.join(row)} |" in readme for row in table.rows), table.caption


def test_the_real_suites_record_is_of_the_public_studies():
    record, studies = suite_at("real", load_suite("real").version), public_studies()
    assert record.suite_hash == load_suite("real").content_hash
    assert all(
        found == studies[task.partition("@")[2]].log_hash for task, found in record.data_hashes["selectors"].items()
    )
