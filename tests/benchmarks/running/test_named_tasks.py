"""`run --task`: which suite and grids a task goes to."""

from pathlib import Path

import pytest

import tipbench
from tipbench.benchmarks.running.runner import plan_run
from tipbench.benchmarks.suites import Algorithm

LOG = "person,advice_right,own_agrees,own_right,final_agrees,final_right\nann,1,0,0,1,1\nbo,0,0,1,1,0\nbo,1,1,1,1,1\n"


def placed(suite, tasks, **options):
    return [(grid.track, grid.tasks) for grid in plan_run(suite, tasks=tasks, **options).grids]


@pytest.mark.slow
def test_a_log_runs_with_no_suite_file_and_is_hashed_and_resumed(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("My Log.CSV").write_text(LOG)
    cli("run", "--task", "disputes@My Log.CSV", "--algorithm", "none", "--jobs", "1", "--out", "out", "--json")
    rows = tipbench.run(out="out", resume=True, report=False)
    assert set(zip(rows.task, rows.population, rows.score, strict=True)) == {("disputes@My Log.CSV", "replay", 0)}
    Path("My Log.CSV").write_text(LOG + "cy,1,0,0,0,0\n")
    with pytest.raises(tipbench.InputError, match="an earlier version of My Log"):
        tipbench.run(out="out", resume=True)


def test_a_task_goes_to_a_track_that_takes_it_with_the_algorithm_and_people_asked_for():
    both = ["generated-7", "blackjack"]
    assert placed("quick", both) == [("tips", ["generated-7"]), ("rules", ["blackjack"])]
    assert placed("quick", ["generated-7"], track="coaching") == [("coaching", ["generated-7"])]
    for only_rules in ({"algorithms": [Algorithm(name="lookahead")]}, {"populations": ["hoarding"]}):
        assert placed("quick", ["generated-1"], **only_rules) == [("rules", ["generated-1"])]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tasks": "decisions@absent.csv"}, "absent.csv: No such file"),
        ({"tasks": "crowd", "suite": "real"}, "no task like crowd. Run it alone, with --suite paper"),
        ({"tasks": "decisions@cards", "suite": "quick"}, "with --suite real"),
        ({"tasks": "blackjak", "track": "rules"}, "blackjack"),
        ({"tasks": "generated-9..1"}, "must count upwards"),
    ],
)
def test_a_task_that_cannot_run_is_refused_with_its_cause(options, cause):
    with pytest.raises(tipbench.InputError, match=cause):
        tipbench.run(**options, dry_run=True)
