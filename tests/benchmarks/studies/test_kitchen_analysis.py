import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tipbench
from tipbench.benchmarks.studies.api.study_file import load_study
from tipbench.benchmarks.studies.kitchen.analysis import analyze_kitchen, ticks_lost
from tipbench.benchmarks.studies.kitchen.simulated import simulate_logs, write_logs
from tipbench.core.errors import InputError
from tipbench.envs.kitchen.solver import solve
from tipbench.synthetic_humans.kitchen.simulation import simulate

STUDY = load_study("disrupted").revised(players=30)
WORK = {"sous-chef": {"chop": 2, "cook": 8, "plate": 2}, "server": {"chop": 3, "cook": 12, "plate": 1}}


@pytest.fixture(scope="module")
def logs():
    return simulate_logs(STUDY, "greedy", seed=1000)


@pytest.fixture(scope="module")
def rows(logs, tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "log.csv"
    write_logs(logs, path, dropout=0.2, seed=1000)
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.fixture
def analyzed(tmp_path):
    def run(frame, study=None, **options):
        frame.to_csv(tmp_path / "log.csv", index=False)
        return tipbench.analyze([tmp_path / "log.csv"], study, **options)

    return run


def last_round(rows):
    moves = rows[(rows["round"] == "6") & (rows["outcome"] != "dropped out")]
    ends = moves["tick"].astype(int) + [WORK[move.worker][move.subtask] + 1 for move in moves.itertuples()]
    return moves.assign(end=ends.where(moves["outcome"] == "finished", 50))


def assert_same(first, second, tables=("arms", "effects", "curves", "compliance", "losses", "endings")):
    for name in tables:
        pd.testing.assert_frame_equal(first.tables[name], second.tables[name])


def test_effects_agree_with_a_count_by_hand(rows, analyzed):
    ticks = last_round(rows).groupby(["arm", "player"])["end"].max()
    effects = analyzed(rows).tables["effects"].query("measure == 'ticks'").set_index("arm")
    for arm in ("algorithm", "baseline", "human"):
        test = stats.ttest_ind(ticks["control"], ticks[arm], equal_var=False)
        expected = [*test.confidence_interval(1 - 0.05 / 3), min(3 * test.pvalue, 1)]
        assert effects.loc[arm, ["low", "high", "p_corrected"]].tolist() == pytest.approx(expected)


def test_compliance_and_cross_compliance_agree_with_a_count_by_hand(rows, analyzed):
    moves = last_round(rows)
    cooks = (
        ((moves["worker"] == "server") & (moves["subtask"] == "cook")).groupby([moves["arm"], moves["player"]]).sum()
    )
    table = analyzed(rows).tables["compliance"].query("tip == 'server:cook:2' and round == 6").set_index("arm")
    assert table["mean"].to_dict() == pytest.approx((cooks == 2).groupby("arm").mean().to_dict())
    assert table.index[table["shown"]].tolist() == ["algorithm"]


def test_every_dropout_is_counted(rows, analyzed):
    analysis, left = analyzed(rows), rows[rows["outcome"] == "dropped out"]
    arms = analysis.tables["arms"].set_index("arm")
    assert arms["players"].tolist() == [30] * 4
    assert arms["dropped_out"].to_dict() == left["arm"].value_counts().to_dict()
    assert analysis.tables["endings"]["dropped out"].sum() == len(left)
    assert f"{len(left)} of 120 players" in analysis.notes[0]


def test_a_log_that_just_stops_is_a_dropout(rows, analyzed):
    whole = analyzed(rows).tables["arms"]["completed"].sum()
    cut = rows.drop(index=last_round(rows).index[-3:]).drop(columns="outcome")
    assert analyzed(cut).tables["arms"]["completed"].sum() == whole - 1


def test_a_file_gives_the_analysis_of_the_simulation_that_wrote_it(logs, tmp_path):
    write_logs(logs, tmp_path / "log.csv")
    assert_same(analyze_kitchen(logs, STUDY), tipbench.analyze([tmp_path / "log.csv"], STUDY))


def test_pay_adds_up(rows, analyzed):
    study = STUDY.revised(
        pay={"completion": 1.0, "fee": 0.5},
        rounds=[
            {"scenario": "fully-staffed", "repeat": 2, "pay": 2.0},
            {"scenario": "understaffed", "repeat": 4, "pay": 2.0},
        ],
    )
    finished = len(rows[rows["outcome"] == "finished"].drop_duplicates(["player", "round"]))
    cost = analyzed(rows, study).tables["arms"]["cost"].sum()
    assert cost == pytest.approx(1.5 * (2 * finished + last_round(rows)["player"].nunique()))


def test_an_arm_that_is_named_unknown_is_compared_like_any_other(rows, analyzed):
    assert "unknown" in analyzed(rows.replace({"arm": {"human": "unknown"}})).tables["effects"]["arm"].tolist()


def test_the_study_supplies_missing_columns(rows, analyzed):
    assert_same(analyzed(rows.drop(columns=["scenario", "tip"]), STUDY), analyzed(rows, STUDY))


@pytest.mark.slow
@pytest.mark.parametrize("study", [None, STUDY])
def test_without_an_arm_column_the_tips_tell_the_arms(rows, analyzed, study):
    analysis = analyzed(rows.drop(columns="arm"), study)
    left_early = rows[(rows["outcome"] == "dropped out") & rows["round"].isin(["1", "2"])]
    arms = analysis.tables["arms"].set_index("arm")
    assert arms.loc["(unknown)", "players"] == len(left_early) > 0
    assert arms["players"].sum() == 120
    assert sorted(analysis.tables["effects"]["gain"][:3]) == sorted(analyzed(rows).tables["effects"]["gain"][:3])


def test_a_messy_file_gives_the_clean_result(rows, analyzed, tmp_path):
    ids = dict(zip(rows["player"].unique(), ["007", "7", "NA", "null", "=1+1"], strict=False))
    messy = rows.replace({"player": ids}).sample(frac=1, random_state=0).assign(comment="a; b")
    for column in ("worker", "scenario", "outcome", "tip"):
        messy[column] = " " + messy[column].str.upper() + " "
    messy.iloc[::2, messy.columns.get_loc("arm")] += " "
    text = messy.rename(columns=str.title).to_csv(index=False, sep=";", lineterminator="\r\n")
    (tmp_path / "messy.csv").write_bytes(f"\ufeffKitchen study\r\n\r\n{text};;;\r\n".encode())
    assert_same(tipbench.analyze([tmp_path / "messy.csv"]), analyzed(rows))


def test_files_with_the_same_ids_hold_different_people(rows, analyzed, tmp_path):
    for arm, part in rows.groupby("arm"):
        part.assign(player=part["player"].str[2:]).to_csv(tmp_path / f"arm-{arm}.csv", index=False)
    assert_same(tipbench.analyze(sorted(tmp_path.glob("arm-*.csv"))), analyzed(rows))


@pytest.mark.parametrize(
    ("column", "value", "study", "cause"),
    [
        ("arm", "human", None, "line 3: player a1p01 is in two arms"),
        ("arm", "placebo", STUDY, "line 3: arm must be one of control, algorithm"),
        ("scenario", "diner", None, "the scenario differs between the rows of one round"),
        ("round", "7", STUDY, "line 3: round must be a whole number from 1 to 6"),
    ],
)
def test_an_impossible_row_is_refused(rows, analyzed, column, value, study, cause):
    rows = rows.copy()
    rows.loc[1, column] = value
    with pytest.raises(InputError, match=cause):
        analyzed(rows, study)


def test_a_kitchen_that_is_unknown_or_not_the_studys_is_refused(rows, analyzed):
    typed = rows.drop(columns="scenario_hash")
    with pytest.raises(InputError, match="line 2: 'diner' isn't a built-in scenario"):
        analyzed(typed.assign(scenario="diner"))
    with pytest.raises(InputError, match="line 2: the study doesn't play understaffed in this round"):
        analyzed(typed.assign(scenario="understaffed"), STUDY)


@pytest.mark.parametrize("kitchen", ["fully-staffed", "understaffed"])
def test_lost_ticks_add_up_to_the_distance_from_the_optimum(kitchen):
    games = simulate(kitchen, "noisy", players=50, seed=1000)
    lost, solution = ticks_lost(games, solve(games.scenario)), solve(games.scenario)
    assert lost.min() == 0
    assert np.array_equal(lost.sum(axis=1)[games.finished], games.ticks[games.finished] - solution.optimal_ticks())


def test_a_wasted_tick_is_charged_to_waiting(analyzed):
    schedule = solve(STUDY.rounds_of(STUDY.arms[0])[-1].scenario).schedule()
    late = pd.DataFrame(schedule).assign(player="a", round=1, tick=lambda moves: moves["tick"] + 3)
    losses = analyzed(late, scenarios=["understaffed"]).tables["losses"]
    assert losses[losses["mean"] > 0].set_index("move")["mean"].to_dict() == {"waiting": 3}


@pytest.mark.slow
def test_users_text_stays_text(rows, cli, tmp_path):
    names = {"human": "<script>alert(1)</script>", "baseline": "=1+1", "algorithm": r"$\bad$ [/red]"}
    rows.replace({"arm": names}).to_csv(tmp_path / "log.csv", index=False)
    assert names["algorithm"] in cli("analyze", "log.csv", "--out", "out").stdout
    assert "<script>alert" not in (tmp_path / "out/report.html").read_text()
    assert "\n'=1+1," in (tmp_path / "out/arms.csv").read_text()
    assert "already holds files" in cli("analyze", "log.csv", "--out", "out", code=2).stderr


def test_one_player_who_never_moved_is_reported(cli, tmp_path):
    (tmp_path / "log.csv").write_text("player,round,tick,worker,order,subtask,outcome,arm\nx,1,,,,,dropped out,human\n")
    result = cli("analyze", "log.csv", "--study", "disrupted", "--json")
    assert [(arm["arm"], arm["dropped_out"], arm["mean"]) for arm in result["arms"]] == [("human", 1, None)]


def test_empty_cells_may_be_written_as_r_writes_them(rows, analyzed):
    assert_same(analyzed(rows.replace("", "NA")), analyzed(rows))


def test_tips_are_shown_in_words_and_kept_as_codes_in_the_data(tmp_path):
    tipbench.simulate(study="disrupted", tip="server:cook:2", players=30, out=tmp_path / "games.csv")
    pd.read_csv(tmp_path / "games.csv").assign(arm="told").to_csv(tmp_path / "games.csv", index=False)
    found = tipbench.analyze(tmp_path / "games.csv")
    shown = found.to_markdown() + " ".join(found.figures[2].data["panel"])
    assert "The server should cook twice." in shown and "3, 4, 5, 6" in shown and ":cook:" not in shown
    assert "server:cook:2" in set(found.compliance["tip"])
