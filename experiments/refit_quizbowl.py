"""Rebuilds ratios-2019.toml from two public logs of unaided buzzes: python -m experiments.refit_quizbowl FOLDER"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import typer
from scipy.optimize import brentq, least_squares
from scipy.special import expit

from experiments.refit_advice import fit_findings, shipped_findings, write_findings
from tipbench.core.seeding import rng_for
from tipbench.core.tables import read_table
from tipbench.envs.quizbowl.bank import Bank, load_bank
from tipbench.envs.quizbowl.configurations import (
    ALTERNATIVES,
    EVIDENCE,
    QUESTION_HIGHLIGHTS,
    WITHHELD,
    standard_configurations,
)
from tipbench.envs.quizbowl.session import QUESTIONS_PLAYED
from tipbench.synthetic_humans.quizbowl.cohort import People
from tipbench.synthetic_humans.quizbowl.fit_unaided import describe, fit_unaided
from tipbench.synthetic_humans.quizbowl.parameters import ByExplanation, Group, Response, Unaided
from tipbench.synthetic_humans.quizbowl.populations import CALIBRATED_FILE, write_population
from tipbench.synthetic_humans.quizbowl.simulated_moments import draw_cuts, simulate_design

# Read by eye from a figure in Feng and Boyd-Graber's 2019 study, whose axis has no labels.
SHOWN_IN_2019 = {
    "alternatives": [ALTERNATIVES],
    "highlights": [QUESTION_HIGHLIGHTS],
    "evidence": [EVIDENCE],
    "all three": [ALTERNATIVES, QUESTION_HIGHLIGHTS, EVIDENCE],
}
RATIOS = {"crowd": (0.3, 0.25, 1.0, 1.6), "experts": (0.1, 0.7, 0.35, 1.4)}
SINGLE_RATIO = np.mean([ratios[:3] for ratios in RATIOS.values()])  # an average explanation, shown alone

# The fit starts from the first three insights. The studies of advice give trust, so it is blank here.
ASSUMED = Response(
    insight=ByExplanation(
        alternatives=0.2, evidence=1.5, question_highlights=1.5, evidence_highlights=0.8, autopilot=0.25
    ),
    effort=ByExplanation(
        alternatives=0.08, evidence=0.15, question_highlights=0.06, evidence_highlights=0.08, autopilot=0.04
    ),
    insight_sd=0.3,
    effort_sd=0.3,
    trust=0.0,
    trust_sd=0.0,
    trust_rate=0.0,
    persuasion=0.0,
    familiarity=0.5,
    familiarity_rate=0.1,
)
SIMULATED_PLAYS = 60_000
FEWEST_BUZZES = 10  # on a question, for the latest of them to stand for its length


def calibrate(folder: Path) -> tuple[People, dict[str, Any]]:
    """The population, and its checks against the data."""
    bank, findings = load_bank("tfidf"), shipped_findings()
    response = findings.applied_to(ASSUMED)
    online, tournament = online_plays(folder / "buzzes_online.csv"), tournament_plays(folder / "buzzes_nsc2023.csv")
    crowd = fit_unaided(online)
    experts = fit_unaided(tournament, crowd.growth)  # a team's answer at the end isn't one player's
    groups = {}
    report: dict[str, Any] = {}
    for name, unaided, plays, growth in (
        ("crowd", crowd, online, None),
        ("experts", as_accurate_as_guesser(experts, bank), tournament, crowd.growth),
    ):
        groups[name], gains = fit_ratios(Group(unaided=unaided, response=response), name, bank, findings.accuracy_gain)
        report[name] = {"plays": len(plays), "players": int(plays.player.nunique())}
        report[name] |= {"held_out": held_out_check(plays, growth, bank), "gains_2019": gains}
    report["experts"]["ready_at_in_the_tournament"] = experts.ready_at
    return People(**groups), report


def held_out_check(plays: pd.DataFrame, growth: float | None, bank: Bank) -> dict[str, dict[str, float]]:
    """Fit two thirds of the players, simulate new ones, and compare them with the other third."""
    rng = rng_for("held-out buzz logs")
    held_out = plays.player.isin(rng.permutation(plays.player.unique())[::3])
    fitted = Group(unaided=fit_unaided(plays[~held_out], growth), response=ASSUMED)
    real = plays[held_out]
    each = int(real.groupby("player").size().loc[lambda size: size >= 20].median())
    arms = np.full((SIMULATED_PLAYS * 2 // each, each), WITHHELD)
    simulated = simulate_design(fitted, bank, arms, rng, cut_at=draw_cuts(real, arms.shape, rng))
    return {"real": describe(real), "simulated": describe(simulated), "real_in_the_fit": describe(plays[~held_out])}


def as_accurate_as_guesser(experts: Unaided, bank: Bank) -> Unaided:
    """A national tournament's questions are harder than the bank's, so its players' timing doesn't carry over.

    The paper says that its guesser is about as accurate as its experts. Make that so, halfway through a question.
    """
    rng = rng_for("experts at halfway")
    slowness, caution, difficulty = rng.standard_normal((3, SIMULATED_PLAYS))
    wanted = experts.caution + experts.caution_by_slowness * experts.player_sd * slowness + experts.caution_sd * caution
    lateness = (
        experts.player_sd * slowness + experts.question_sd * difficulty + rng.logistic(0, experts.luck, len(wanted))
    )
    guesser = bank.correct[np.arange(len(bank)), bank.halfway, 0].mean()

    def excess(ready_at: float) -> float:
        return expit(wanted + experts.growth * (np.log(0.5 / ready_at) - lateness)).mean() - guesser

    return experts.changed(ready_at=brentq(excess, 0.01, 10))


def fit_ratios(start: Group, name: str, bank: Bank, accuracy_gain: float) -> tuple[Group, dict[str, dict[str, float]]]:
    """Three insights, so that gains in EW over no explanation come nearest the four published ratios.

    The ratios have no scale, so an average explanation is made worth as much as `accuracy_gain` more right answers.
    """
    turns = QUESTIONS_PLAYED[name]
    configurations = [np.flatnonzero(row).tolist() for row in standard_configurations()]
    arms = [configurations.index(sorted(shown)) for shown in SHOWN_IN_2019.values()]

    def with_insights(log_factors: np.ndarray) -> Group:
        insight = start.response.insight.times(np.exp(np.pad(log_factors, (0, 2))))
        return start.changed(response=start.response.changed(insight=insight))

    def play(group: Group, arm: int) -> pd.DataFrame:
        return simulate_design(group, bank, np.full((SIMULATED_PLAYS // turns, turns), arm), rng_for("ratios"))

    unexplained = play(start, 0)
    target = accuracy_gain * unexplained.wins[unexplained.correct].mean() * np.array(RATIOS[name]) / SINGLE_RATIO

    def gains(shifted: np.ndarray) -> np.ndarray:
        return np.array([play(with_insights(shifted - 5), arm).wins.mean() for arm in arms]) - unexplained.wins.mean()

    # Simulated gains are steps at fine scales. The shift makes scipy's relative difference step a wide, even one.
    best = least_squares(lambda x: gains(x) - target, np.full(3, 5.0), bounds=(2, 7), diff_step=0.03, max_nfev=8)
    rows = {"target": target, "simulated": best.fun + target}
    report = {key: dict(zip(SHOWN_IN_2019, row.tolist(), strict=True)) for key, row in rows.items()}
    return with_insights(best.x - 5), report


def main(folder: Path, out: Path = CALIBRATED_FILE, refit_advice: bool = False) -> None:
    """Fit the default population to buzzes_online.csv and buzzes_nsc2023.csv in FOLDER.

    With --refit-advice, advice.toml is first rebuilt from the studies that `tipbench download` gets.
    """
    if refit_advice:
        write_findings(fit_findings())
    people, report = calibrate(folder)
    write_population(people, out, report)
    print(out.read_text(encoding="utf-8"))


if __name__ == "__main__":
    typer.run(main)


def online_plays(path: Path) -> pd.DataFrame:
    """Solo play, by people of mixed skill (sangheestyle/ml2015project). A player's first try at a question counts."""
    buzzes = _read(path, "player", "question", "position", "correct").drop_duplicates(["player", "question"])
    positions = buzzes.groupby("question").position
    plays = buzzes.assign(
        position=buzzes.position / positions.transform("max"), buzzed=True, correct=buzzes.correct > 0
    )
    return plays[positions.transform("size") >= FEWEST_BUZZES]


def tournament_plays(path: Path) -> pd.DataFrame:
    """Team games between strong players (JemCasey/buzzpoint-migrator).

    A question's first buzz cuts it short for everyone else in the game. Later buzzes are left out, since a team whose
    opponents are locked out waits for the end. Who was in a game is known only from who buzzed in it.
    """
    buzzes = _read(path, "player", "game", "question", "position", "words", "correct")
    first = buzzes.sort_values("position", kind="stable").drop_duplicates(["game", "question"])
    plays = buzzes[["game", "player"]].drop_duplicates().merge(first.rename(columns={"player": "first"}), on="game")
    buzzed = plays.player == plays["first"]
    return plays.assign(position=plays.position / plays.words, buzzed=buzzed, correct=buzzed & (plays.correct > 0))


def _read(path: Path, *columns: str) -> pd.DataFrame:
    table = read_table(path, columns)
    return pd.DataFrame({column: table.integers(column) for column in columns})
