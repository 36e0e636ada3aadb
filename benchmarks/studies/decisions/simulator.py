"""A decision study on simulated people: its part in a pilot, and its log."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tipbench.benchmarks.studies.decisions.choosing import earlier_lead
from tipbench.benchmarks.studies.decisions.design import DecisionArm, DecisionStudy
from tipbench.benchmarks.studies.piloting.simulator import Pool, Simulator
from tipbench.benchmarks.studies.statuses import DROPPED_OUT, FINISHED, STATUS_COLUMN
from tipbench.core.errors import InputError
from tipbench.core.result import Result
from tipbench.core.seeding import derive_seed, rng_for
from tipbench.core.tables import fold, write_table
from tipbench.envs.decisions.items import ADVICE, CONFIDENCE, HAND_OVER, RESERVED
from tipbench.envs.decisions.log import context_columns, join_explanations
from tipbench.synthetic_humans.decisions.cohorts import Cohort, Outcome, Participants
from tipbench.synthetic_humans.decisions.forecast import Accuracies, forecast
from tipbench.synthetic_humans.decisions.literature import LITERATURE, literature
from tipbench.synthetic_humans.decisions.parameters import Evidence
from tipbench.synthetic_humans.decisions.people import AdviceTakers, load_people

POOL_TRIALS, POOL_LIMITS = 600_000, (300, 20_000)  # the pool holds about this many trials, and this many people
LARGEST_COHORT, LEARNING_POOL, FEWEST_COHORTS, MOST_COHORTS = 1000, 3000, 4, 20
SAMPLE_PLAYERS, MOST_ROWS = 1000, 20_000_000
SURPLUS_DOUBT = 0.5  # assumed: the standard deviation of what a selector gains by choosing, as a share of it


class Usage(NamedTuple):
    """How an arm fared with the sets of help."""

    shares: np.ndarray  # of its trials, for each of `Accuracies.help`
    surplus: np.ndarray  # by cohort: the accuracy that it gains by giving each set where it does

    def doubt_against(self, other: "Usage", expected: Accuracies) -> float:
        """Of the true gain. A selector's surplus varies between runs, and rests on how people are assumed to behave."""
        of_surplus = [(own.surplus.std(), SURPLUS_DOUBT * own.surplus.mean()) for own in (self, other)]
        return math.hypot(expected.doubt(self.shares - other.shares), *np.ravel(of_surplus))


class StudyPeople:
    """A population on a study's items, and the accuracy that it is expected to reach with each set of help."""

    def __init__(self, study: DecisionStudy, population: Any) -> None:
        self.study, self.people = study, _population(population)
        wanted, items = [choice for arm in study.arms for choice in study.choices_of(arm)], study.item_table
        evidence = self.people.evidence
        found = forecast(
            literature(), evidence or Evidence(), wanted, items, study.unaided_accuracy, study.first_answer
        )
        targets = dict(zip(found.help, found.mean, strict=True)) if evidence else None
        self.participants = people = Participants(self.people, items, study.trials, found.mean[0], targets)
        if not evidence:  # people who were described by hand, or by an older fit, reach what their weights give
            reached = np.array([people.outcome(people.reference, help_).chance_right.mean() for help_ in found.help])
            is_exact = [help_ == (HAND_OVER,) for help_ in found.help]
            found = found._replace(mean=np.where(is_exact, found.mean, reached - reached[0] + found.mean[0]))
        self.accuracies: Accuracies = found

    def play(self, arm: DecisionArm, cohort: Cohort, seed: int, logged: bool = False) -> "Played":
        """People take their trials in step, and a selector starts afresh."""
        outcomes = [self.participants.outcome(cohort, help_) for help_ in self.study.choices_of(arm)]
        choices, (size, trials) = Outcome(*map(np.array, zip(*outcomes, strict=True))), cohort.items.shape
        chosen, propensities = np.zeros((size, trials), int), np.full((size, trials), np.nan if arm.selector else 1.0)
        if arm.selector:
            selector, players, own = self.study.make_selector(arm, size, seed), np.arange(size), cohort.own
            ahead = own.right.astype(float) - cohort.advice_right
            leads = earlier_lead(ahead.cumsum(axis=1) - ahead, np.arange(trials))
            told = self.study.contexts(*(part.ravel() for part in (cohort.items, own.agrees, own.belief, leads)))
            for trial, contexts in enumerate(told.to_numpy().reshape(size, trials, -1).swapaxes(0, 1)):
                chances = logged and selector.supports("probabilities") and selector.probabilities(players, contexts)
                chosen[:, trial] = picks = selector.select(players, contexts)
                if chances is not False:
                    propensities[:, trial] = np.where(chances > 0, chances, np.nan)[players, picks]
                selector.update(players, contexts, picks, choices.right[picks, players, trial].astype(float))
        outcome = Outcome(*(np.take_along_axis(part, chosen[None], axis=0)[0] for part in choices))
        return Played(chosen, propensities, outcome, choices.chance_right.mean(axis=(1, 2)))

    def log(self, players: int, seed: int) -> pd.DataFrame:
        """One run of the study, with different people in each arm, as `play export` would write it."""
        study = self.study
        if (rows := players * study.trials * len(study.arms)) > MOST_ROWS:
            raise InputError(f"The log would have {rows:,} rows, and the limit is {MOST_ROWS:,}. Lower --players.")
        log = pd.concat(self._arms_rows(players, seed), ignore_index=True)
        return log.dropna(axis="columns", how="all")

    def _arms_rows(self, players: int, seed: int) -> Iterator[pd.DataFrame]:
        study = self.study
        for number, arm in enumerate(study.arms):
            rng, choices = rng_for("arm", seed, number), study.choices_of(arm)
            cohort = self.participants.draw(players, rng)
            played = self.play(arm, cohort, derive_seed("selector", seed, number), logged=True)
            items, chosen = study.item_table.iloc[cohort.items.ravel()].reset_index(drop=True), played.chosen.ravel()
            has = {name: np.array([name in help_ for help_ in choices])[chosen] for name in RESERVED}
            labels = [join_explanations(name for name in help_ if name not in RESERVED) for help_ in choices]
            person, trial = np.indices(cohort.items.shape).reshape(2, -1)
            leaves = rng.random(players) < study.dropout
            last = np.where(leaves, rng.integers(1, max(study.trials, 2), players), study.trials)
            flags = {"advice_right": cohort.advice_right, "advice_shown": has[ADVICE], "handed_over": has[HAND_OVER]}
            flags |= {"own_agrees": cohort.own.agrees, "own_right": cohort.own.right} if study.first_answer else {}
            flags |= {"final_agrees": played.outcome.agrees, "final_right": played.outcome.right}
            rows = pd.DataFrame(
                {
                    "person": np.char.add("p", (number * players + person + 1).astype(str)),
                    "trial": trial + 1,
                    "item": items["item"],
                    "condition": arm.name,
                    "explanation": np.array(labels)[chosen],
                    "options": items["options"],
                    **{name: values.ravel().astype(int) for name, values in flags.items()},
                    "own_belief": cohort.own.belief.ravel() if study.first_answer and study.ask_confidence else np.nan,
                    "advice_confidence": items["confidence"].where(has[CONFIDENCE]),
                    "propensity": played.propensities.ravel(),
                    STATUS_COLUMN: np.where(leaves, DROPPED_OUT, FINISHED)[person],
                }
            )
            yield rows.join(items[context_columns(items)])[trial < last[person]]


class Played(NamedTuple):
    chosen: np.ndarray  # (people, trials): places among the arm's choices
    propensities: np.ndarray
    outcome: Outcome
    always: np.ndarray  # these people's expected accuracy, had they always got each choice


class DecisionSimulator(Simulator):
    outcome, cautions = "gain in accuracy", ()
    study: DecisionStudy
    simulated: StudyPeople  # of the last pools

    def __init__(self, study: DecisionStudy) -> None:
        super().__init__(study)
        self.learners = [arm.selector is not None for arm in study.arms]
        self.cohort_size = min(study.players, LARGEST_COHORT)
        self.pool_size = int(np.clip(POOL_TRIALS // study.trials, *POOL_LIMITS))
        if any(self.learners):
            self.pool_size = min(self.pool_size, LEARNING_POOL, MOST_COHORTS * self.cohort_size)

    @classmethod
    def arm_for(cls, study: DecisionStudy, advice: str) -> dict[str, Any]:
        """A new arm chooses among all the sets of help that the study's arms have."""
        choices = dict.fromkeys(choice for arm in study.arms for choice in study.choices_of(arm))
        return {"choices": list(map(list, choices))} | super().arm_for(study, advice)

    def pools(self, people: Any, size: int, seed: int) -> list[Pool]:
        """Each pool is moved, by no more than its own noise, onto the accuracy that is expected of it."""
        self.simulated = simulated = StudyPeople(self.study, people)
        sizes = [self.cohort_size] * max(size // self.cohort_size, FEWEST_COHORTS) if any(self.learners) else [size]
        everyone = simulated.participants.draw(sum(sizes), rng_for("pilot", seed))
        cohorts = [everyone.take(slice(end - each, end)) for each, end in zip(sizes, np.cumsum(sizes), strict=True)]
        expected, pay = simulated.accuracies, self.study.pay
        pools: list[Pool] = []
        for arm in self.study.arms:
            runs = [simulated.play(arm, cohort, derive_seed("selector", seed, n)) for n, cohort in enumerate(cohorts)]
            places = [expected.help.index(choice) for choice in self.study.choices_of(arm)]
            used = np.array([np.bincount(run.chosen.ravel(), minlength=len(places)) / run.chosen.size for run in runs])
            surplus = [run.outcome.chance_right.mean() - own @ run.always for run, own in zip(runs, used, strict=True)]
            shares = np.bincount(places, used.mean(axis=0), len(expected.help))
            accuracy = shares @ expected.mean + np.mean(surplus)
            usage = Usage(shares, np.array(surplus) + (used - used.mean(axis=0)) @ expected.mean[places])
            scores = np.array([run.outcome.right.mean(axis=1) for run in runs])
            scores = (scores + (accuracy - scores.mean())).reshape(-1, sizes[0] if any(self.learners) else 1)
            earned = np.full(self.study.trials, pay.trial + pay.correct * accuracy)
            doubt = usage.doubt_against(pools[0].details, expected) if pools else 0.0
            pools.append(Pool(arm.selector, scores, 1, earned, doubt=doubt, details=usage))
        return pools

    def write_sample_log(self, people: Any, path: Path, seed: int) -> None:
        players = min(
            self.study.players, SAMPLE_PLAYERS, max(POOL_TRIALS // (self.study.trials * len(self.study.arms)), 2)
        )
        write_table(StudyPeople(self.study, people).log(players, seed), path)


def _population(source: Any) -> AdviceTakers:
    people = source.population if isinstance(source, Result) else source
    if isinstance(people, str) and fold(people) == LITERATURE:
        return literature().people
    if isinstance(people, str | Path) and (Path(people).suffix or Path(people).is_file()):
        return load_people(people)
    if not isinstance(people, AdviceTakers):
        given = repr(people) if isinstance(people, str) else "people fitted to another game"
        raise InputError(
            f"A decision study takes the population {LITERATURE!r}, or a file from `tipbench fit LOG`, not {given}."
        )
    return people
