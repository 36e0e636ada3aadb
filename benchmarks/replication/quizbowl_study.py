"""Feng and Boyd-Graber's study as designed, and its five findings as tests on simulated studies.

It has 20 crowdworkers alone and 20 experts in rooms, each split among conditions. The paper gives its findings as
plots, so the margins here are ours.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tipbench.benchmarks.replication.findings import Basis
from tipbench.benchmarks.studies.design import read_design
from tipbench.benchmarks.studies.quizbowl.design import QuizbowlStudy
from tipbench.benchmarks.studies.quizbowl.trials import SideBySide
from tipbench.benchmarks.tracks.selectors.quizbowl.play import Log, play
from tipbench.benchmarks.tracks.selectors.quizbowl.tournament import play_tournament
from tipbench.benchmarks.tracks.selectors.quizbowl.trial import make_trial
from tipbench.core.seeding import rng_for
from tipbench.core.statistics import t_margin
from tipbench.envs.quizbowl.bank import autopilot_wins
from tipbench.envs.quizbowl.configurations import ALTERNATIVES, EVIDENCE, EXPLANATIONS, QUESTION_HIGHLIGHTS
from tipbench.envs.quizbowl.session import deal_questions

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


def run_study(population: Any, seed: int, number: int) -> dict[str, GroupResult]:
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
            log, ai_only = play(trial.session(questions), selector), autopilot_wins(trial.bank)[questions]
        wins = {name: log.wins[conditions == name].mean(axis=0) for name in names} | {AI_ONLY: ai_only.mean(axis=0)}
        shown = trial.configurations[log.last_arms[conditions == "selective"]]
        results[group] = GroupResult(wins, shown.mean(axis=0), float(shown.all(axis=2).mean()))
    return results


def run_random_rooms(population: Any, seed: int, number: int) -> tuple[Log, np.ndarray]:
    """The setting of the authors' public log: 15 experts in rooms, under the random condition. Also who buzzed."""
    trial = replace(make_trial("experts", population, number, players=15, split="all"), purpose=f"public log {seed}")
    tournament = play_tournament(trial, trial.selector("random"))
    return tournament.log, tournament.buzzed


Study = dict[str, GroupResult]
FAR, LEVEL = 0.05, 0.03  # in mean EW
EARLY, LATE, SECOND_HALF = slice(30), slice(60, None), slice(72, None)


@dataclass(frozen=True)
class Part:
    """One comparison, which is as published when its value lies between `low` and `high`."""

    name: str
    value: Callable[[Study], float]
    low: float = 0.0
    high: float = np.inf


@dataclass(frozen=True)
class Claim:
    text: str
    basis: Basis
    parts: Sequence[Part]
    rests_on: str


@dataclass(frozen=True)
class Judgement:
    claim: Claim
    means: np.ndarray  # an entry a part
    margins: np.ndarray  # of their 95% intervals
    parts_hold: np.ndarray  # the whole interval is as published
    found_rate: float

    @property
    def holds(self) -> bool:
        return bool(self.parts_hold.all())


def judge(claim: Claim, studies: Sequence[Study]) -> Judgement:
    values = np.array([[part.value(study) for part in claim.parts] for study in studies])
    low, high = np.array([(part.low, part.high) for part in claim.parts]).T
    means, errors = values.mean(axis=0), values.std(axis=0, ddof=1) / np.sqrt(len(values))
    margins = t_margin(errors, len(values) - 1)
    found = ((values > low) & (values < high)).all(axis=1)
    return Judgement(claim, means, margins, (means - margins > low) & (means + margins < high), float(found.mean()))


def lead(group: str, ahead: str, behind: str, low: float = 0, high: float = np.inf, turns: slice = slice(None)) -> Part:
    def value(study: Study) -> float:
        return float((study[group].wins[ahead] - study[group].wins[behind])[turns].mean())

    return Part(f"{group}: {ahead} − {behind}{', second half' if turns == SECOND_HALF else ''}", value, low, high)


def preference(more: int, less: int, turns: slice) -> Part:
    def value(study: Study) -> float:
        shown = study["experts"].shown[turns].mean(axis=0)
        return float(shown[more] - shown[less])

    when = "first 30" if turns == EARLY else "after 60"
    return Part(f"experts' share shown, {when}: {EXPLANATIONS[more]} − {EXPLANATIONS[less]}", value)


CLAIMS = (
    Claim(
        "1. Selective is the best human-AI condition in both groups",
        "predicted",
        [
            lead(group, "selective", name)
            for group, names in CONDITIONS.items()
            for name in names
            if name != "selective"
        ],
        "A player's own LinUCB has 20 arms and 33 features to learn from 60 or 144 noisy rewards.",
    ),
    Claim(
        "2. For experts, selective beats everything and AI-only, and its lead over everything grows",
        "assumed",
        [
            lead("experts", "selective", "everything"),
            lead("experts", "selective", AI_ONLY),
            lead("experts", "selective", "everything", turns=SECOND_HALF),
        ],
        "In a race, this turns on how late five explanations make a buzz, which is assumed, and on AI-only's "
        "threshold, which is tuned for playing alone. Compare the random condition, which learns nothing.",
    ),
    Claim(
        "3. Crowdworkers with no explanation are far below AI-only; with selective, level with it and a little above "
        "everything",
        "assumed",
        [
            lead("crowd", AI_ONLY, "none", low=FAR),
            lead("crowd", "selective", AI_ONLY, -LEVEL, LEVEL),
            lead("crowd", "selective", "everything", high=FAR),
        ],
        "These gaps follow from trust in the guess and the size of explanations' effects, which are carried over from "
        "studies of other tasks.",
    ),
    Claim(
        "4. Both groups do worse with autopilot only than AI-only does",
        "assumed",
        [lead(group, AI_ONLY, "autopilot") for group in CONDITIONS],
        "How far players heed the autopilot is assumed. AI-only's threshold is tuned for playing alone, so in a room "
        "the experts usually buzz before it does.",
    ),
    Claim(
        "5. The selector doesn't show everything; for experts it first favours alternatives, and later question "
        "highlights over evidence over alternatives",
        "predicted",
        [
            Part("experts: share of questions with all five", lambda study: study["experts"].shown_everything, -1, 0.5),
            preference(ALTERNATIVES, QUESTION_HIGHLIGHTS, EARLY),
            preference(ALTERNATIVES, EVIDENCE, EARLY),
            preference(QUESTION_HIGHLIGHTS, EVIDENCE, LATE),
            preference(EVIDENCE, ALTERNATIVES, LATE),
        ],
        "Alternatives are in 10 of the 20 configurations, and evidence and question highlights in 12 each, so a "
        "selector that has learned little shows alternatives least.",
    ),
)
