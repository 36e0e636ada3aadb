import re
import sqlite3
import tomllib
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
import tomli_w

from tipbench.core.errors import InputError
from tipbench.play import enrolment
from tipbench.play.messages import Join, RefusedError
from tipbench.play.store import SCHEMA_VERSION, Store
from tipbench.play.studies import one_study


def test_arms_stay_balanced_across_restarts_in_an_order_that_varies(site):
    study = site("kitchen", arms=[{"name": name} for name in "abc"])
    drawn = []
    for number in range(60):
        if number % 17 == 0:
            study.restart()
            study.join()  # leaves before the draw
        player = study.join()
        player.pass_check()
        drawn.append(player.person.arm)
    blocks = [tuple(drawn[first : first + 3]) for first in range(0, 60, 3)]
    assert all(Counter(block) == Counter("abc") for block in blocks)
    assert len(set(blocks)) > 1  # fails by chance once in 10^14


def test_an_id_alone_opens_nothing_until_it_is_released(site):
    study = site("kitchen")
    first = study.join("A1B2")
    first.pass_check()
    assert study.join("A1B2", first.key).view == first.view
    with pytest.raises(RefusedError, match="another browser"):
        study.join(" a1b2 ")
    place = first.view
    enrolment.release(study.store, "A1B2")
    with pytest.raises(RefusedError, match="moved your place"):
        study.join("A1B2", first.key)
    assert study.join("A1B2").view == place
    with pytest.raises(RefusedError, match="hasn't joined"):
        first.do("tick")
    with pytest.raises(InputError, match="nobody has joined with the id 'typo'"):
        enrolment.release(study.store, "typo")


@pytest.mark.parametrize(
    ("key", "request_"),
    [("k" * 48, Join(participant="x")), ("k" * 48, Join(agreed=True)), ("", Join(participant="x", agreed=True))],
)
def test_nothing_is_stored_without_consent_an_id_and_a_key(site, key, request_):
    study = site("kitchen")
    with pytest.raises(RefusedError):
        study.host.join(key, request_)
    assert study.store.participants() == []


def test_the_text_that_was_agreed_to_is_kept_when_the_study_is_reworded(site, study_file):
    study = site("kitchen")
    player = study.join()
    study_file("kitchen", consent="New words.", title="New title")
    study.restart()
    assert study.host.front_page()["consent"] == "New words."
    assert study.store.events(player.person, "consent") == [{"text": "We record your moves."}]


def test_a_design_may_change_only_until_someone_has_joined(site, study_file):
    study = site("kitchen")
    study_file("kitchen", arms=[{"name": "first"}])
    study.restart()
    study.join()
    study_file("kitchen", arms=[{"name": "second"}])
    with pytest.raises(InputError, match=r"has changed since \(arms\)"):
        study.restart()


def test_a_key_that_an_earlier_release_lacked_is_no_change_unless_it_is_set(site, study_file):
    study = site("quizbowl")
    study.join()
    designs = study.store.setting("designs")
    del designs["study"]["answer_seconds"], designs["study"]["arms"][0]["settings"]
    study.store.set_setting("designs", designs)
    study_file("quizbowl", answer_seconds=30)
    with pytest.raises(InputError, match=r"has changed since \(answer_seconds\)"):
        study.restart()
    study_file("quizbowl")
    study.restart()


def test_serving_an_older_database_marks_it_as_this_release_s(site):
    study = site("kitchen")
    study.store.execute("PRAGMA user_version = 1")
    study.restart()
    assert study.store.value("PRAGMA user_version") == SCHEMA_VERSION


def test_a_newer_or_foreign_database_is_refused_and_left_alone(tmp_path):
    with closing(Store(tmp_path / "newer.sqlite", create=True)) as store:
        store.execute(f"PRAGMA user_version = {SCHEMA_VERSION + 1}")
    with closing(sqlite3.connect(tmp_path / "foreign.sqlite")) as foreign:
        foreign.execute("CREATE TABLE theirs (x)")
    (tmp_path / "text.sqlite").write_text("player,round\n" * 50)
    for name, cause in {"newer": "newer tipbench", "foreign": "not a database of", "text": "not a database"}.items():
        path = tmp_path / f"{name}.sqlite"
        before = path.read_bytes()
        with pytest.raises(InputError, match=cause):
            Store(path, create=True)
        assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("changes", "cause"), [({"bank": "tfidf"}, "no question text"), ({"questions": 9999}, "needs 9999, but the bank")]
)
def test_a_bank_that_cannot_carry_the_study_is_refused(study_file, changes, cause):
    with pytest.raises(InputError, match=cause):
        one_study(str(study_file("quizbowl", **changes)))


@pytest.mark.parametrize("bank", [None, "demo"])
@pytest.mark.parametrize("design", ["crowd", "experts"])
def test_a_built_in_design_plays_once_its_refusal_is_followed(tmp_path, design, bank):
    with pytest.raises(InputError) as refusal:
        one_study(design, bank)
    file, settings = re.search(r"a copy of (.*) with these settings:(.*)", str(refusal.value), re.S).groups()
    (tmp_path / "copy.toml").write_text(tomli_w.dumps(tomllib.loads(Path(file).read_text()) | tomllib.loads(settings)))
    assert one_study(str(tmp_path / "copy.toml")).named["study"].bank == "demo"
