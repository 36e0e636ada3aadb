"""Feng and Boyd-Graber's study as designed: 20 crowdworkers alone, 20 experts in rooms, each split among conditions."""

from dataclasses import dataclass, replace

import numpy as np

from tipbench.benchmarks.studies.design_files import read_design
from tipbench.benchmarks.studies.quizbowl.design import QuizbowlStudy
from tipbench.benchmarks.studies.quizbowl.trials import SideBySide
from tipbench.benchmarks.tracks.selectors.quizbowl.play import Log, play
from tipbench.benchmarks.tracks.selectors.quizbowl.tournament import play_tournament
from tipbench.benchmarks.tracks.selectors.quizbowl.trial import make_trial
from tipbench.core.seeding import rng_for
from tipbench.envs.quizbowl.bank_summary import autopilot_wins
from tipbench.envs.quizbowl.explain_sitting import deal_questions

SELECTORS = {
    group: {arm.name: arm.selector for arm in QuizbowlStudy.parse(read_design(group), group).arms}
    for group in ("crowd", "experts")
}
CONDITIONS = {group: list(selectors) for group, selectors in SELECTORS.items()}
AI_ONLY = "AI-only"


@dataclass(frozen=True)
class GroupResult:
    wins: dict[str, np.ndarray]  # each condition's mean EW by question, AI-only's too
    shown: np.ndarray  # (questions, explanations): the share of the selective condition's players shown each
    shown_everything: float  # the share of its questions with all five


def run_study(population: str, seed: int, number: int) -> dict[str, GroupResult]:
    """Every population's study of one `number` has the same questions, assignment and luck."""
    results = {}
    for group, names in CONDITIONS.items():
        trial = replace(make_trial(group, population, number, split="all"), purpose=f"replication {seed}")
        rng = rng_for("Quizbowl study", group, seed, number)
        assigned = rng.permutation(np.arange(trial.n_players) % len(names))
        conditions = np.array(names)[assigned]
        selector = SideBySide([trial.selector(SELECTORS[group][name]) for name in names], assigned)
        if group == "experts":
            tournament = play_tournament(trial, selector)
            log, ai_only = tournament.log, tournament.ai_only
        else:
            dealt = deal_questions(trial.pool, trial.n_questions, rng)
            questions = rng.permuted(np.tile(dealt, (trial.n_players, 1)), axis=1)
            log, ai_only = play(trial.sitting(questions), selector), autopilot_wins(trial.bank)[questions]
        wins = {name: log.wins[conditions == name].mean(axis=0) for name in names} | {AI_ONLY: ai_only.mean(axis=0)}
        shown = trial.configurations[log.last_arms[conditions == "selective"]]
        results[group] = GroupResult(wins, shown.mean(axis=0), float(shown.all(axis=2).mean()))
    return results


def run_random_rooms(population: str, seed: int, number: int) -> tuple[Log, np.ndarray]:
    """The setting of the authors' public log: 15 experts in rooms, under the random condition. Also who buzzed."""
    trial = replace(make_trial("experts", population, number, players=15, split="all"), purpose=f"public log {seed}")
    tournament = play_tournament(trial, trial.selector("random"))
    return tournament.log, tournament.buzzed
