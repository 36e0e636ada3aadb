"""The kitchen study as designed: Phase I finds tips from unaided games, and Phase II tries the paper's tips."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tipbench.agents.tips.ranking import rank_tips
from tipbench.benchmarks.studies.design import CONTROL
from tipbench.benchmarks.studies.kitchen.paper import STUDIES, paper_arms, paper_study
from tipbench.core.seeding import derive_seed
from tipbench.core.statistics import ALPHA, compare_means, sample_of
from tipbench.envs.kitchen.cohorts import Cohort, Population
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.tips import CountTip, Tip, parse_tip
from tipbench.synthetic_humans.kitchen.published import PHASE_ONE, Arm, measure

Figures = Mapping[tuple[str, str, str, int], float]  # by study, arm, metric and round
METHODS = {"algorithm": "q-gain", "baseline": "frequency", "human": "vote"}  # the source of each arm's tip
CROSS_COMPLIANCE = ("server:cook:2", "server:cook:1", "sous-chef:plate:2", "server:chop:1")


@dataclass(frozen=True)
class Run:
    """One whole study, of the real size."""

    figures: Figures
    picks: Mapping[Arm, Tip | None]  # each method's top tip from Phase I
    beaten: frozenset[Arm]  # the arms that the algorithm's beat in the last round, after Bonferroni's correction


def last_kitchen(study: str) -> Scenario:
    return paper_arms()[study, CONTROL][-1].scenario


def run_study(people: Population, seed: int) -> Run:
    cohorts, picks, beaten = dict(_cohorts(people, seed)), {}, set()
    for study in STUDIES:
        games = cohorts[study, PHASE_ONE].games()[-1]
        for arm, method in METHODS.items():
            ranking = rank_tips(games, method, seed=seed)
            picks[study, arm] = as_the_paper_words_it(ranking[0].tip, study) if ranking else None
        ticks = {arm.name: sample_of(cohorts[study, arm.name].results[-1].ticks) for arm in paper_study(study).arms}
        ours = ticks.pop("algorithm")
        for rival, theirs in ticks.items():
            difference = compare_means(theirs, ours)
            if difference.estimate > 0 and difference.p < ALPHA / len(ticks):
                beaten.add((study, rival))
    return Run(_figures(cohorts), picks, frozenset(beaten))


def expected_figures(people: Population, players: int, seed: int) -> Figures:
    """With so many players in every arm that sampling hardly matters."""
    return _figures(dict(_cohorts(people, seed, players)))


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


def _cohorts(people: Population, seed: int, players: int | None = None) -> Iterator[tuple[Arm, Cohort]]:
    for study in STUDIES:
        first, second = paper_study(study, phase=1), paper_study(study)
        for phase, arm, name in [(first, first.arms[0], PHASE_ONE), *((second, arm, arm.name) for arm in second.arms)]:
            size, record = players or phase.players, phase is first and players is None
            yield (study, name), people.play(phase.rounds_of(arm), size, derive_seed(study, name, seed), record=record)


def _figures(cohorts: Mapping[Arm, Cohort]) -> Figures:
    figures: dict[tuple[str, str, str, int], float] = {}
    for (study, arm), cohort in cohorts.items():
        for number, (results, (kitchen, tip)) in enumerate(zip(cohort.results, cohort.rounds, strict=True), start=1):
            metrics = ["mean_ticks", "share_optimal", *(["share_matching_own_tip"] if tip else [])]
            if kitchen == last_kitchen("disrupted"):
                metrics += [f"share:{other}" for other in CROSS_COMPLIANCE]
            figures |= {(study, arm, metric, number): measure(results, metric, tip) for metric in metrics}
    return figures
