"""The kitchen study as designed, and its findings as checks on one simulated study.

Phase I finds tips from unaided games, and Phase II tries the paper's tips.
"""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tipbench.agents.tips.ranking import rank_tips
from tipbench.benchmarks.studies.comparison import CONTROL
from tipbench.benchmarks.studies.kitchen.paper import STUDIES, paper_arms, paper_study
from tipbench.core.cache import cached_arrays
from tipbench.core.seeding import derive_seed
from tipbench.core.statistics import ALPHA, compare_means, sample_of
from tipbench.envs.kitchen.cohorts import Cohort, Population
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.results import Results
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.tips import CountTip, Tip, parse_tip
from tipbench.synthetic_humans.kitchen.calibrated import CalibratedPopulation
from tipbench.synthetic_humans.kitchen.published import PHASE_ONE, Arm, measure_each

Key = tuple[str, str, str, int]  # study, arm, metric and round
Figures = Mapping[Key, float]
METHODS = {"algorithm": "q-gain", "baseline": "frequency", "human": "vote"}  # the source of each arm's tip
LARGE_ARM, LARGE_SEED = 10_000, derive_seed("large kitchen study")
CROSS_COMPLIANCE = ("server:cook:2", "server:cook:1", "sous-chef:plate:2", "server:chop:1")


@dataclass(frozen=True)
class Run:
    """One whole study."""

    figures: Figures
    picks: Mapping[Arm, Tip | None]  # each method's top tip from Phase I
    beaten: frozenset[Arm]  # the arms that the algorithm's beat in the last round, after Bonferroni's correction


def last_kitchen(study: str) -> Scenario:
    return paper_arms()[study, CONTROL][-1].scenario


def run_studies(
    people: Population, count: int, seed: int, players: int | None = None
) -> tuple[list[Run], list[Results]]:
    """`count` studies, of the real size unless `players` are in each arm, and all of their games.

    An arm's people for every study play as one cohort, which is then divided.
    """
    figures: dict[Key, np.ndarray] = {}  # (studies, players)
    picks, played = {}, []
    for study in STUDIES:
        first, second = paper_study(study, phase=1), paper_study(study)
        seed_of = functools.partial(derive_seed, seed, study)
        size, rounds = players or first.players, first.rounds_of(first.arms[0])
        cohort = people.play(rounds, count * size, seed_of(PHASE_ONE), record=True)
        games = cohort.games()[-1]
        logs = [games.take(rows) for rows in np.split(np.arange(len(games)), count)]
        for arm, method in METHODS.items():
            if method != "vote" or games.votes:
                picks[study, arm] = [_pick(log, method, study, seed) for log in logs]
        cohorts, size = {PHASE_ONE: cohort}, players or second.players
        cohorts |= {
            arm.name: people.play(second.rounds_of(arm), count * size, seed_of(arm.name)) for arm in second.arms
        }
        figures |= {key: values.reshape(count, -1) for key, values in _measured(study, cohorts)}
        played += [results for cohort in cohorts.values() for results in cohort.results]
    means = {key: values.mean(axis=1).tolist() for key, values in figures.items()}
    return [
        Run(
            {key: each[number] for key, each in means.items()},
            {arm: tips[number] for arm, tips in picks.items()},
            frozenset(_beaten(figures, number)),
        )
        for number in range(count)
    ], played


def expected_figures(people: Population) -> Figures:
    """With the same people in every arm, so many that sampling hardly matters. So no seed changes these."""

    def build() -> dict[str, np.ndarray]:
        play = functools.cache(lambda *rounds: people.play(rounds, LARGE_ARM, LARGE_SEED))
        figures = {
            key: values.mean()
            for (study, arm), rounds in paper_arms().items()
            for key, values in _measured(study, {arm: play(*rounds)})
        }
        return {"keys": np.array([*figures]), "values": np.array([*figures.values()])}

    is_described = type(people) is CalibratedPopulation  # by its repr
    kept = cached_arrays("expected-figures", [repr(people), repr(paper_arms())], build) if is_described else build()
    keys = [(study, arm, metric, int(number)) for study, arm, metric, number in kept["keys"].tolist()]
    return dict(zip(keys, kept["values"].tolist(), strict=True))


def as_the_paper_words_it(tip: Tip, study: str) -> Tip:
    """With two workers, one's count fixes the other's, so a tip has a twin that asks for the same games."""
    kitchen = last_kitchen(study)
    if isinstance(tip, CountTip) and len(kitchen.workers) == 2:
        other = kitchen.workers[1 - kitchen.workers.index(tip.worker)]
        twin = CountTip(other, tip.subtask, kitchen.orders - tip.times)
        if twin in (papers_tip(study, arm) for arm in METHODS):
            return twin
    return tip


def papers_tip(study: str, arm: str) -> Tip:
    return parse_tip(str(paper_arms()[study, arm][-1].tip))


def _pick(games: Games, method: str, study: str, seed: int) -> Tip | None:
    ranking = rank_tips(games, method, seed=seed)
    return as_the_paper_words_it(ranking[0].tip, study) if ranking else None


def _beaten(figures: Mapping[Key, np.ndarray], number: int) -> Iterator[Arm]:
    for study, last_round in LAST_ROUND.items():
        ticks = {arm: sample_of(figures[study, arm, "mean_ticks", last_round][number]) for arm in (CONTROL, *METHODS)}
        ours = ticks.pop("algorithm")
        for rival, theirs in ticks.items():
            difference = compare_means(theirs, ours)
            if difference.estimate > 0 and difference.p < ALPHA / len(ticks):
                yield study, rival


def _measured(study: str, cohorts: Mapping[str, Cohort]) -> Iterator[tuple[Key, np.ndarray]]:
    """Each figure's value for each person."""
    for arm, cohort in cohorts.items():
        for number, (results, (kitchen, tip)) in enumerate(zip(cohort.results, cohort.rounds, strict=True), start=1):
            metrics = ["mean_ticks", "share_optimal", *([OWN_TIP] if tip else [])]
            if kitchen == last_kitchen("disrupted"):
                metrics += [f"share:{other}" for other in CROSS_COMPLIANCE]
            for metric in metrics:
                yield (study, arm, metric, number), measure_each(results, metric, tip)


LAST_ROUND = {"normal": 3, "disrupted": 6}
OWN_TIP = "share_matching_own_tip"
UNSHOWN_TIPS = ("share:sous-chef:plate:2", "share:server:chop:1")


class Claim(NamedTuple):
    text: str
    describe: Callable[[Figures], str]  # of the published figures, or the simulated
    is_found: Callable[[Run], bool]


def last(figures: Figures, study: str, arm: str, metric: str = "mean_ticks") -> float:
    return figures[study, arm, metric, LAST_ROUND[study]]


def lead(figures: Figures, study: str, rival: str) -> float:
    """The ticks by which the algorithm's arm is faster in the last round."""
    return last(figures, study, rival) - last(figures, study, "algorithm")


def _beats(text: str, study: str, *rivals: str) -> Claim:
    return Claim(
        text,
        lambda figures: f"by {' and '.join(f'{lead(figures, study, rival):.2f}' for rival in rivals)} ticks",
        lambda run: all((study, rival) in run.beaten for rival in rivals),
    )


def _of(text: str, values: Callable[[Figures], list[float]], template: str, check: Callable[..., bool]) -> Claim:
    return Claim(text, lambda figures: template.format(*values(figures)), lambda run: check(*values(run.figures)))


# The calibrated people were fitted to the figures behind every one of these.
CLAIMS = (
    _of(
        "Normal: people learn unaided, by over a tick from round 1 to 3",
        lambda figures: [figures["normal", "control", "mean_ticks", number] for number in (1, 3)],
        "{:.2f} to {:.2f} ticks",
        lambda first, third: first - third > 1,
    ),
    _beats("Normal: the algorithm's tip beats no tip", "normal", "control"),
    _beats("Normal: it beats the baseline's tip and the vote's", "normal", "baseline", "human"),
    _beats("Disrupted: the algorithm's tip beats no tip", "disrupted", "control"),
    _beats("Disrupted: it beats the baseline's tip and the vote's", "disrupted", "baseline", "human"),
    _of(
        "Disrupted: under 1% reach 34 ticks unaided, and over 10% with the algorithm's tip",
        lambda figures: [last(figures, "disrupted", arm, "share_optimal") for arm in ("control", "algorithm")],
        "{:.1%} and {:.1%}",
        lambda unaided, advised: unaided < 0.01 and advised > 0.1,
    ),
    _of(
        "Disrupted: “server cooks twice” is taken up gradually, by over 10 points in four rounds",
        lambda figures: [figures["disrupted", "algorithm", OWN_TIP, number] for number in (3, 6)],
        "{:.0%} to {:.0%}",
        lambda first, final: final - first > 0.1,
    ),
    _of(
        "“Chef never plates”, which fits people's beliefs, is matched more often than “server cooks twice”",
        lambda figures: [last(figures, study, "algorithm", OWN_TIP) for study in LAST_ROUND],
        "{:.0%} against {:.0%}",
        lambda fitting, surprising: fitting > surprising,
    ),
    _of(
        "Disrupted: those told “server cooks twice” also find “sous-chef plates twice” and “server chops once”",
        lambda figures: [
            last(figures, "disrupted", arm, tip) for tip in UNSHOWN_TIPS for arm in ("algorithm", "control")
        ],
        "{:.0%} against {:.0%} unaided; {:.0%} against {:.0%}",
        lambda plates, plates_unaided, chops, chops_unaided: plates > plates_unaided and chops > chops_unaided,
    ),
)
