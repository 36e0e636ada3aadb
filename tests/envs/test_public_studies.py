"""Downloading and converting the public studies, against a loopback server and the source data."""

import csv
import hashlib
import shutil
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pandas as pd
import pytest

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


def test_the_command_converts_a_folder_and_gives_credit(cli, shared, tmp_path):
    shutil.copytree(shared / "decisions" / "exam", tmp_path / "mine")
    printed = cli("download", "exam", "--from", "mine").stdout
    assert all(fact in printed for fact in ("2,802", "Zhang", "MIT"))
    assert "group_A.csv" in cli("download", "cards", "--from", "mine", code=2).stderr


@pytest.mark.parametrize(
    ("name", "people", "trials", "accuracies"),
    [
        ("cards", 703, 16_872, {"own_right": 0.653, "final_right": 0.690, "advice_right": 0.731}),
        ("exam", 118, 2_802, {"own_right": 0.411, "final_right": 0.571, "advice_right": 0.645}),
        ("birds", 362, 10_860, {"final_right": 0.659, "advice_right": 0.500}),
        ("imagenet", 360, 10_800, {"final_right": 0.777, "advice_right": 0.504}),
    ],
)
def test_the_converters_give_the_studies_own_figures(shared, name, people, trials, accuracies):
    (cached,) = download_studies(name, folder=shared / "decisions")
    log = load_log(name)
    assert (cached.people, cached.trials, log_hash(log)) == (people, trials, public_studies()[name].log_hash)
    assert log.filter(like="_right").mean().to_dict() == pytest.approx(accuracies, abs=0.0005)


def test_the_pins_are_the_sources(shared):
    with (shared / "decisions" / "sources.csv").open() as file:
        listed = {tuple(row.values())[1:] for row in csv.DictReader(file)}
    studies = public_studies().values()
    assert listed == {(s.repository, s.commit, f.path, str(f.size), f.sha256) for s in studies for f in s.files}
