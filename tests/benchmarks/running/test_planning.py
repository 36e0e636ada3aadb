import shutil

import pytest

import tipbench
from tipbench.benchmarks.running.runner import plan_run
from tipbench.benchmarks.suites import Algorithm
from tipbench.envs.quizbowl.bank import SHIPPED_FOLDER


def write_grids(folder, *grids, track="tips"):
    path = folder / "suite.toml"
    path.write_text("".join(f'[[grid]]\ntrack = "{track}"\nalgorithms = ["random"]\n{grid}\n' for grid in grids))
    return str(path)


def test_grids_that_differ_only_in_population_run_a_shared_task_once(tmp_path):
    first = 'tasks = ["practice", "understaffed"]\npopulations = ["noisy"]'
    second = 'tasks = ["understaffed", "generated-1000"]\npopulations = ["greedy"]'
    third = 'tasks = ["practice"]\npopulations = ["greedy"]'
    manifest = plan_run(write_grids(tmp_path, first, second, third), populations=["compliant"])
    assert [grid.tasks for grid in manifest.grids] == [["practice", "understaffed"], ["generated-1000"]]
    with pytest.raises(tipbench.InputError, match="both hold understaffed, and they differ in their seeds"):
        plan_run(write_grids(tmp_path, first, f"{second}\nseeds = 9"), populations=["compliant"])
    with pytest.raises(tipbench.InputError, match="grids 1 and 3 both hold practice with noisy"):
        plan_run(write_grids(tmp_path, first, second, first))


def test_an_algorithm_is_never_dropped_for_sharing_a_label(small):
    mine = Algorithm(name="vote", label="random")
    with pytest.raises(tipbench.InputError, match="both called 'random'"):
        plan_run("small.toml", algorithms=[mine], baselines=True)
    assert len(plan_run("small.toml", algorithms=[Algorithm(name="random")], baselines=True).algorithms) == 2


def test_a_bank_is_found_beside_its_suite_and_is_among_the_files_that_travel(tmp_path):
    shutil.copy(SHIPPED_FOLDER / "tfidf.npz", tmp_path / "mine.npz")
    manifest = plan_run(write_grids(tmp_path, 'tasks = ["crowd@mine.npz"]', track="selectors"))
    assert list(manifest.file_hashes) == [str(tmp_path / "mine.npz")]


def test_an_unknown_option_is_refused_whatever_its_name(tmp_path):
    with pytest.raises(tipbench.InputError, match="seed: unknown key"):
        plan_run(write_grids(tmp_path, 'tasks = ["crowd"]\noptions = { seed = 1 }', track="selectors"))


def test_a_long_text_setting_isnt_taken_for_a_file(small):
    chosen = Algorithm(name="plugins.py:Moody", settings={"fault": "é" * 200 + ".txt"})
    assert list(plan_run("small.toml", algorithms=[chosen]).file_hashes) == ["plugins.py"]


def test_a_control_runs_on_every_track_and_any_other_name_says_what_it_leaves_out(capsys):
    def tracks(name):
        return [grid.track for grid in plan_run("quick", algorithms=[Algorithm(name=name)]).grids]

    assert tracks("random") == ["tips", "rules", "selectors", "coaching"] and not capsys.readouterr().err
    assert tracks("q-gain") == ["tips"] and "--track rules or --track coaching" in capsys.readouterr().err
