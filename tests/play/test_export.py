from pathlib import Path

import pandas as pd
import pytest

import tipbench
from tipbench.core.errors import InputError


@pytest.mark.parametrize(
    "payments",
    [
        "logs/kitchen.csv",
        "logs/../logs/Participants.csv",
        "logs",
        "site-0.sqlite",
        "site-0.sqlite-wal",
        "link",
        "folder",
    ],
)
def test_an_export_that_would_replace_its_own_files_writes_nothing(site, tmp_path, monkeypatch, payments):
    monkeypatch.chdir(tmp_path)
    study = site("kitchen")
    study.join().pass_check()
    Path("link").symlink_to(study.database)
    Path("folder").mkdir()
    before = study.database.read_bytes()
    with pytest.raises(InputError, match=r"would replace|ordinary file"):
        tipbench.export_study(study.database, "logs", payments=payments, overwrite=True)
    assert not Path("logs").exists() and study.database.read_bytes() == before


def test_a_study_is_run_from_python(site, tmp_path):
    study = site("kitchen")
    player = study.join("A1")
    player.pass_check()
    arm, undrawn = tipbench.study_progress(str(study.database)).arms
    assert (arm.arm, arm.playing, undrawn.joined) == ("algorithm", 1, 0)
    assert sorted(tipbench.export_study(study.database, tmp_path / "logs").files) == ["kitchen", "participants"]
    pseudonym = player.person.pseudonym
    assert tipbench.release_participant(study.database, "a1") == pseudonym == study.join("A1").person.pseudonym
    with pytest.raises(InputError, match="nobody is in the lobby"):
        tipbench.start_tournament(study.database)


def paid_study(site):
    """A right answer earns 0.255, and reaching the end 2.00."""
    study = site("quizbowl", questions=1, completion_code="TYP0", pay={"completion": 2.0, "correct": 0.255})
    for name in ("right", "wrong", "left", "playing", "=odd,99"):
        player = study.join(name)
        player.do("continue")
        player.answer("no" if name == "wrong" else player.truth)
        if name not in ("left", "playing"):
            player.do("continue")
    study.store.execute("UPDATE participants SET active = 0 WHERE platform_id = 'left'")
    return study


def test_bonuses_are_in_prolific_s_form_and_never_hold_the_base_reward(site, tmp_path):
    study = paid_study(site)
    files = {name: tmp_path / f"{name}.csv" for name in ("payments", "prolific_bonuses")}
    notes = tipbench.export_study(study.database, tmp_path / "logs", **files).notes

    pay = pd.read_csv(files["payments"], index_col="participant")[["base_reward", "bonus", "earned"]]
    assert pay.loc[["right", "wrong", "left"]].to_numpy().tolist() == [[2, 0.255, 2.255], [2, 0, 2], [0, 0.255, 0.255]]
    assert files["prolific_bonuses"].read_text() == "right,0.26\nleft,0.26\n"
    assert [note.endswith(": 1, with $0.26 of bonus.") for note in notes] == [False, True, True]
    assert {path.stat().st_mode & 0o777 for path in files.values()} == {0o600}


def test_a_database_that_holds_mechanical_turk_s_ids_exports_them(site, tmp_path):
    study = paid_study(site)
    study.store.execute("UPDATE participants SET state = json_set(state, '$.assignment', 'A1') WHERE number = 1")
    study.restart()
    tipbench.export_study(study.database, tmp_path / "logs", payments=tmp_path / "pay.csv")
    assert pd.read_csv(tmp_path / "pay.csv", index_col="participant").assignment_id.dropna().to_dict() == {
        "right": "A1"
    }


def test_a_corrected_code_reaches_those_who_have_finished(site, tmp_path):
    study = paid_study(site)
    study.study.write_text(study.study.read_text().replace("TYP0", "RIGHT"))
    study.restart()
    assert study.players[0].view["code"] == "RIGHT"
    tipbench.export_study(study.database, tmp_path / "logs", payments=tmp_path / "pay.csv")
    assert set(pd.read_csv(tmp_path / "pay.csv")["completion_code"].dropna()) == {"RIGHT"}


def test_a_tournament_cannot_be_started_with_no_server(site):
    study = site("quizbowl", mode="rooms")
    study.join().do("continue")
    study.close()
    with pytest.raises(InputError, match="no server is running"):
        tipbench.start_tournament(study.database)
    study.restart()
    study.wait(1)
    assert study.players[0].person.stage == "lobby" and tipbench.start_tournament(study.database) == 1


def test_whole_numbers_stay_whole_beside_blanks(site, tmp_path):
    study = paid_study(site)
    study.join()
    people = pd.read_csv(tipbench.export_study(study.database, tmp_path / "logs").files["participants"], dtype=str)
    assert set(people.played.dropna()) == {"1"} and people.played.isna().sum() == 1
