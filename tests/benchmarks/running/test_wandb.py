import json
import socket
import struct
import subprocess
import sys

import pandas as pd
import pytest

import tipbench
from tipbench.benchmarks.running.tracking import tracking

pytestmark = pytest.mark.slow

SWEEP_STEP = """
import tipbench
with tipbench.start_wandb(config={"slowest": 0.5}) as run:
    rows = tipbench.run("small.toml", algorithms="q-gain", settings=dict(run.config), jobs=1, report=False, wandb=True)
    assert abs(run.summary["regret"] - rows.regret.mean()) < 1e-9
    print(rows.algorithm[0])
"""


@pytest.fixture(autouse=True)
def private_wandb_folders(small, monkeypatch):
    for name in ("DATA", "CACHE", "CONFIG"):
        monkeypatch.setenv(f"WANDB_{name}_DIR", str(small / "wandb-home"))


def records_in(path):
    """An offline run is a LevelDB log: 32 KiB blocks of fragments, each with a 7-byte header."""
    from wandb.proto.wandb_internal_pb2 import Record

    data, at, message = path.read_bytes(), 7, b""
    while at + 7 <= len(data):
        if -at % 32768 in range(1, 7):
            at += -at % 32768
            continue
        _, length, kind = struct.unpack_from("<IHB", data, at)
        message, at = message + data[at + 7 : at + 7 + length], at + 7 + length
        if kind in (1, 4):  # whole, or the last fragment
            yield Record.FromString(message)
            message = b""


def values_in(items):
    return {item.key or "/".join(item.nested_key): json.loads(item.value_json) for item in items}


def test_each_algorithm_and_setting_is_a_run_in_one_group_even_under_a_sweeps_agent(cli, small, monkeypatch):
    monkeypatch.setenv("WANDB_RUN_ID", "agents")
    monkeypatch.setenv("WANDB_SWEEP_ID", "sweep")
    sweep = "--algorithm", "q-gain", "--sweep", "slowest=0.25,1"
    cli("run", "--suite", "small.toml", *sweep, "--jobs", 1, "--out", "out", "--wandb")
    results, groups = tipbench.read_results(small / "out"), {}
    ids = {}
    for log in (small / "out/wandb").glob("offline-run-*/*.wandb"):
        records = list(records_in(log))
        run = next(record.run for record in records if record.HasField("run"))
        groups[run.display_name], rows = run.run_group, results[results.algorithm == run.display_name]
        ids[run.display_name] = run.run_id == "agents", run.sweep_id
        config = values_in(item for record in records for item in record.config.update)
        assert (config["suite"], config["settings"]) == ("small.toml", {"slowest": rows["setting.slowest"].iloc[0]})
        summary = values_in(item for record in records for item in record.summary.update)
        assert summary["score"] == summary["population/noisy/score"] == pytest.approx(rows.score.mean())
        assert summary["score_low"] == pytest.approx(tipbench.standings(rows).score_low.iloc[0])
        history = [values_in(record.history.item) for record in records]
        curve = [step["ticks_saved"] for step in history if "step" in step]
        assert (len(curve), curve[-1]) == (3, pytest.approx(rows.score.mean(), abs=1e-4))
        table = json.loads(next(log.parent.glob("files/media/table/*.json")).read_text())
        assert pd.DataFrame(table["data"], columns=table["columns"]).score.tolist() == pytest.approx(
            rows.score.tolist()
        )
    assert set(groups) == {"q-gain(slowest=0.25)", "q-gain(slowest=1)"} and len(set(groups.values())) == 1
    assert ids == {"q-gain(slowest=0.25)": (True, "sweep"), "q-gain(slowest=1)": (False, "")}
    assert not [record for record in records if record.HasField("stats")]
    assert socket.gethostname() not in {record.run.host for record in records} | {
        record.environment.host for record in records
    }


def test_neither_copy_of_a_long_table_is_cut(small, monkeypatch):
    import wandb

    monkeypatch.setattr(wandb.Table, "MAX_ROWS", 3)
    monkeypatch.setattr(wandb.Table, "MAX_ARTIFACT_ROWS", 5)
    with tracking(True, "run", {}, small) as tracker:
        tracker.table("results", pd.DataFrame({"score": range(8)}))
    wandb.teardown()
    copies = [*small.glob("wandb/offline-*/files/media/table/*.json"), *small.glob("wandb-home/artifacts/staging/*")]
    assert len(copies) > 1 and {len(json.loads(path.read_text())["data"]) for path in copies} == {8}


def test_a_failure_of_wandb_costs_no_results(cli, small, monkeypatch):
    monkeypatch.setenv("WANDB_PROJECT", "not/a:project")
    done = cli("run", "--suite", "small.toml", "--algorithm", "random", "--jobs", 1, "--out", "out", "--wandb")
    assert "logging to W&B failed" in done.stderr
    assert len(pd.read_csv(small / "out/results.csv")) == 6
    assert (small / "out/report.html").exists()


def test_a_sweeps_run_is_joined_and_gets_the_metric(small):
    assert subprocess.check_output([sys.executable, "-c", SWEEP_STEP], text=True).strip() == "q-gain(slowest=0.5)"
    assert len(list(small.glob("**/offline-run-*"))) == 1
