"""A run that is cut short, here or on a cluster, ends with the same table as an unbroken one."""

import os
import resource
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

import tipbench

pytestmark = pytest.mark.slow


@pytest.fixture
def slow_run(small):
    """The arguments of a run that stops in its third cell until the file `hold` goes."""
    (small / "hold").touch()
    return [
        "run",
        "--suite",
        "small.toml",
        "--algorithm",
        "plugins.py:Slow",
        "--set",
        f"folder={small}",
        "--out",
        "cut",
    ]


def start(arguments, **options):
    return subprocess.Popen(
        [sys.executable, "-m", "tipbench", *arguments], stderr=subprocess.PIPE, text=True, **options
    )


def calls(folder):
    """The parent's and the process's id for each call so far."""
    return [list(map(int, line.split())) for line in (folder / "calls").read_text().splitlines()]


def wait_for_third_call(folder, process):
    while not (folder / "calls").exists() or len(calls(folder)) < 3:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)


def unbroken(folder):
    settings = {"folder": str(folder)}
    tipbench.run("small.toml", algorithms="plugins.py:Slow", settings=settings, out="whole", jobs=1, report=False)
    return folder / "whole"


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
def test_resume_completes_a_killed_run(cli, small, slow_run, table_in, blow):
    process = start([*slow_run, "--jobs", "1"], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for_third_call(small, process)
    assert "another run is writing" in cli("run", "--resume", "cut", code=2).stderr
    process.send_signal(blow)
    process.wait()
    (small / "hold").unlink()
    process.communicate()
    assert "seed 0, not 1" in cli(*slow_run, "--resume", "--seed", 1, code=2).stderr
    cli("run", "--resume", "cut", "--jobs", 1)
    assert len(calls(small)) == 3 + 4  # the two finished cells weren't run again
    pd.testing.assert_frame_equal(table_in(small / "cut"), table_in(unbroken(small)), check_exact=True)


def test_resume_completes_a_run_that_filled_the_disk_and_refuses_another_suite(cli, small, table_in):
    run = ["run", "--suite", "small.toml", "--jobs", "1", "--out"]
    cli(*run, "whole")
    process = start([*run, "cut"], preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000)))
    assert "Is the disk full?" in process.communicate()[1]
    assert process.returncode == 2
    assert "the suite small.toml" in cli("run", "--out", "cut", "--resume", "--suite", "quick", code=2).stderr
    cli(*run, "cut", "--resume")
    pd.testing.assert_frame_equal(table_in(small / "cut"), table_in(small / "whole"), check_exact=True)


def test_a_cluster_that_loses_a_worker_gives_the_same_table(small, slow_run, table_in, tmp_path_factory, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))  # the workers can't see the user's files
    on_loopback = {"host": "127.0.0.1", "processes": True, "protocol": "tcp", "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **on_loopback) as cluster:
        monkeypatch.chdir(small)
        process = start([*slow_run, "--scheduler", cluster.scheduler_address])
        wait_for_third_call(small, process)
        os.kill(calls(small)[2][0], signal.SIGKILL)
        (small / "hold").unlink()
        errors = process.communicate()[1]
    assert process.returncode == 0, errors
    assert len(calls(small)) > 6
    pd.testing.assert_frame_equal(table_in(small / "cut"), table_in(unbroken(small)), check_exact=True)
