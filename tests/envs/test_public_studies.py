"""Downloading and converting the public studies, against a loopback server and the source data."""

import csv
import hashlib
import json
import shutil
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pandas as pd
import pytest

import tipbench
from tipbench.core.errors import InputError
from tipbench.envs.decisions.log import log_hash
from tipbench.envs.public_studies import SourceFile, cache_study, download_studies, load_log, public_studies

MADE_UP = b"""UID,Query,Correctness,Method,ClassifierCorrectness,ConfidenceScore,Comment
zed,a.jpg,1,ResNet-50,0,0.6,"two
lines"
amy,a.jpg,0,EMD-Corr,0,0.7,
zed,b.jpg,1,ResNet-50,1,0.9,
"""


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("TIPBENCH_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def mirror(monkeypatch, tmp_path):
    """A made-up study, the file that a loopback server gives for it, and that server's address."""
    source = SourceFile(path="data/rows.csv", size=len(MADE_UP), sha256=hashlib.sha256(MADE_UP).hexdigest())
    study = replace(public_studies()["birds"], files=[source])
    file = tmp_path / "site" / study.repository / study.commit / source.path
    file.parent.mkdir(parents=True)
    file.write_bytes(MADE_UP)
    study = replace(study, log_hash=log_hash(study.log_from(tmp_path / "site")))
    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield study, file, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_study_is_downloaded_once_and_again_if_its_log_is_damaged(mirror):
    study, _, url = mirror
    assert [cache_study(study, None, url).was_cached for _ in range(2)] == [False, True]
    log = load_log("birds")
    assert (log.person.tolist(), log.final_agrees.tolist()) == (["1", "1", "2"], [0, 1, 1])
    assert log.explanation.tolist() == ["none", "none", "patches"]
    study.log_path.write_text("".join(study.log_path.read_text().splitlines(keepends=True)[:-1]))
    assert not cache_study(study, None, url).was_cached
    pd.testing.assert_frame_equal(load_log("birds"), log)


@pytest.mark.parametrize(
    ("served", "cause"), [(MADE_UP.replace(b"0.6", b"0.5"), "pinned SHA-256"), (MADE_UP * 2, "over the limit")]
)
def test_a_file_that_isnt_the_pinned_one_is_never_cached(mirror, served, cause):
    study, file, url = mirror
    file.write_bytes(served)
    with pytest.raises(InputError, match=cause):
        cache_study(study, None, url)
    assert not study.log_path.exists()


def test_a_folder_may_hold_a_copy_with_other_ids_but_not_with_other_rows(mirror):
    study, file, url = mirror
    file.write_bytes(MADE_UP.replace(b"zed", b"p9"))
    assert cache_study(study, file.parent, url).log_hash == study.log_hash
    file.write_bytes(MADE_UP.replace(b"0.6", b"0.5"))
    with pytest.raises(InputError, match="as published"):
        cache_study(study, file.parent, url)
    assert log_hash(load_log("birds")) == study.log_hash


@pytest.mark.slow
def test_the_command_converts_a_folder_and_gives_credit(cli, shared, tmp_path):
    shutil.copytree(shared / "decisions" / "exam", tmp_path / "mine")
    printed = cli("download", "exam", "--from", "mine").stdout
    assert all(fact in printed for fact in ("2,802", "Zhang", "MIT"))
    assert "cards, dates" in cli("download", "--from", "mine", "--json")["notes"][0]
    assert "group_A.csv" in cli("download", "cards", "--from", "mine", code=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "people", "trials", "accuracies"),
    [
        ("cards", 703, 16_872, {"own_right": 0.653, "final_right": 0.690, "advice_right": 0.731}),
        ("exam", 118, 2_802, {"own_right": 0.411, "final_right": 0.571, "advice_right": 0.645}),
        ("birds", 362, 10_860, {"final_right": 0.659, "advice_right": 0.500}),
        ("imagenet", 360, 10_800, {"final_right": 0.777, "advice_right": 0.504}),
        ("dates", 245, 9_293, {"own_right": 0.597, "final_right": 0.684, "advice_right": 0.706}),
        ("dots", 25, 7_200, {"own_right": 0.695, "final_right": 0.717, "advice_right": 0.696}),
        ("logic", 249, 3_984, {"own_right": 0.411, "final_right": 0.547, "advice_right": 0.625}),
        ("loans", 306, 3_060, {"own_right": 0.602, "final_right": 0.645, "advice_right": 0.700}),
        ("headlines", 749, 18_725, {"final_right": 0.688, "advice_right": 0.840}),
    ],
)
def test_the_converters_give_the_studies_own_figures(shared, name, people, trials, accuracies):
    pytest.importorskip(public_studies()[name].reader or "pandas")
    (cached,) = download_studies(name, folder=shared / "decisions")
    log = load_log(name)
    assert (cached.people, cached.trials, log_hash(log)) == (people, trials, public_studies()[name].log_hash)
    assert log.filter(like="_right").mean().to_dict() == pytest.approx(accuracies, abs=0.0005)
    assert set(log.condition) == set(public_studies()[name].conditions)
    assert log.person.unique().tolist() == [str(number + 1) for number in range(people)]
    assert [path.name for path in cached.path.parents[1].rglob("*.csv")] == [f"{name}.csv"]


def test_an_analysis_shows_the_conditions_and_calls_only_the_randomised_gain_an_effect(shared):
    pytest.importorskip("pyarrow")
    download_studies("headlines", folder=shared / "decisions")
    result = tipbench.analyze(load_log("headlines"))
    assigned, chosen = result.shown.itertuples()
    assert (assigned.shown, assigned.withheld) == pytest.approx((0.667, 0.697), abs=0.0005)
    assert (assigned.randomised, chosen.randomised) == (True, False)
    assert result.overall.alone.item() == pytest.approx(assigned.withheld)
    assert all(text in result.to_html() for text in ("where the person asked", "not an effect there", "DeVerna"))


def test_a_loans_page_counts_as_it_was_last_sent_and_nothing_else_is_kept(tmp_path):
    def page(minute, name, start, decision):
        form = {f"{start}Decision": decision, f"{start}Confidence": "4", "chat": "I live in Leeds"}
        return "zed", "chatxai", name, json.dumps(form), f"2023-07-05 15:{minute}:00.000 +0200"

    pages = [page(12, "task2_pre", "beforeExplain", "false"), page(10, "task2_pre", "beforeExplain", "true")]
    pages += [page(13, "task2_post", "postExplain", "true"), page(14, "task1_pre", "beforeExplain", "true")]
    rows = pd.DataFrame(pages, columns=["userid", "group", "page", "data", "time_created"])
    rows[:2].to_csv(tmp_path / "xailabdata_all.csv")
    rows[2:].to_csv(tmp_path / "xailabdata_llm_agent.csv")
    (tmp_path / "task_details.csv").write_text("Taskid,Model Prediction,Ground Truth\n0,task2,True,False\n")
    log = public_studies()["loans"].log_from(tmp_path)
    assert log[["own_right", "final_right", "own_belief", "final_belief"]].to_numpy().tolist() == [[1, 0, 0.125, 0.875]]
    assert not any(word in log.to_csv() for word in ("zed", "Leeds"))


def test_a_file_that_isnt_the_studys_is_refused(tmp_path):
    (tmp_path / "datequiz.rda").write_text("not R")
    with pytest.raises(InputError, match=r"can't be converted|pip install"):
        download_studies("dates", folder=tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "means", "effect", "action"),
    [("roadtrip", (236.1, 275.3), (39, 28), "airport"), ("mortgage", (0.468, 0.807), (0.34, 0.11), "long")],
)
def test_a_study_of_tips_gives_its_own_effect_and_its_control_arm_gives_the_action(shared, name, means, effect, action):
    (cached,) = download_studies(name, folder=shared / "tips")
    assert (cached.people, cached.log_hash) == (109, public_studies()[name].log_hash)
    trial, inferred = tipbench.analyze(name), tipbench.infer(name)
    gain, high = trial.effects.loc[0, ["gain", "high"]]
    assert tuple(trial.arms["mean"]) == pytest.approx(means, rel=0.001)
    assert (gain, high - gain) == pytest.approx(effect, rel=0.02)
    assert trial.compliance["high"][0] < trial.compliance["low"][1]
    assert (inferred.episodes.count, inferred.tips[0].action) == (405, action)
    assert all("isn't a blind test" in repr(result) and "Becker" in repr(result) for result in (trial, inferred))


@pytest.mark.parametrize(("folder", "kind"), [("decisions", "decisions"), ("tips", "episodes")])
def test_the_pins_are_the_sources(shared, folder, kind):
    with (shared / folder / "sources.csv").open() as file:
        listed = {tuple(row.values())[1:] for row in csv.DictReader(file)}
    studies = [study for study in public_studies().values() if study.kind.name == kind]
    assert listed == {(s.repository, s.commit, f.path, str(f.size), f.sha256) for s in studies for f in s.files}
