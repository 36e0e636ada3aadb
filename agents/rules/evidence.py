"""From held-out gains to scores and intervals, and to whether the log supports any tip."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tipbench.agents.rules.model.confounders import MIN_CONTRASTS, PLAYERS
from tipbench.agents.rules.model.fitted import UNTRIED_COST, UNTRIED_DOUBT
from tipbench.agents.rules.model.structure import Structure
from tipbench.agents.rules.ranking import ScoredRule
from tipbench.core.statistics import clustered_mean, t_margin
from tipbench.envs.rules.episodes import Episodes
from tipbench.envs.rules.rules import Rule

MOST_FLATTERY = 2.0  # standard errors; folds that choose worse rules would overstate it
# Where people nearly all act alike, a gain rests on comparing unlike states, so it must be clear by errors and stakes.
ALIKE, CLEAR_ERRORS, CLEAR_STAKES = 0.1, 3.0, 0.15
AS_SURE = 1.25  # times the width of an interval
MISFIT = 0.03  # of a gain: the error from binning and from the model's form, which more episodes don't remove
UNPROVEN = "Where an interval includes 0, the tip probably helps, but it would take more episodes to be sure."
BY_Q = (
    "The log alone can't show these gains. They assume that the Q you gave is right, which the log doesn't contradict."
)
CONTRADICTS = 0.01  # the level at which the log's gains must differ from Q's


class HeldOutEvidence(NamedTuple):
    gains: np.ndarray  # (episodes, rules), by models that never saw the episode
    people: np.ndarray  # (episodes,): who played each
    chosen_afresh: np.ndarray  # (episodes,): the same for the rule that such a model ranked first
    model_errors: np.ndarray  # by rule
    credit_errors: np.ndarray  # by rule; 0 unless final rewards were shared out
    untried: np.ndarray  # by rule: how often in an episode it asks for an action that nobody took there
    stakes: float
    variety: float


def people_of(episodes: Episodes) -> np.ndarray:
    """Who played each episode, numbered from 0. Unless the log names several players, each episode stands for one."""
    if episodes.player is None or not np.ptp(episodes.player):
        return np.arange(episodes.count)
    return np.unique(episodes.player[episodes.step == 0], return_inverse=True)[1]


def means_over(gains: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's mean, standard error and degrees of freedom. People are the sample, and the rows are episodes."""
    found = [clustered_mean(column, people) for column in gains.T]
    errors, freedom = np.array([(mean.error, mean.freedom) for mean in found]).T
    # A few people may agree by luck, but can't be surer than their episodes are.
    by_episode = gains.std(axis=0) / max(len(gains) - 1, 1) ** 0.5
    return gains.mean(axis=0), np.fmax(errors, by_episode), np.fmax(freedom, 1)


def supported(rules: list[Rule], evidence: HeldOutEvidence, confidence: float) -> list[ScoredRule]:
    """The rules that are likely to help, best first. If the model's own favourite isn't, none is offered."""
    if len(evidence.gains) < 2:
        return []
    means, errors, freedom = means_over(evidence.gains, evidence.people)
    afresh, unknown = evidence.chosen_afresh.mean(), evidence.stakes * evidence.untried
    flattery = errors * np.clip((means[0] - afresh) / (errors[0] or 1), 0, MOST_FLATTERY)
    # Final rewards were shared out on all the folds, so these can't show how much that flatters: one error is allowed.
    scores = means - flattery - evidence.credit_errors - UNTRIED_COST * unknown
    errors = np.hypot(errors, evidence.credit_errors)

    needed = t_margin(errors, freedom, 2 * (1 - confidence))
    likely = (means - evidence.credit_errors > needed) & (scores > 1e-9 * evidence.stakes)
    likely[1:] &= scores[1:] > needed[1:]
    if evidence.variety < ALIKE:
        likely &= scores > np.maximum(CLEAR_ERRORS * errors, CLEAR_STAKES * evidence.stakes)
    if afresh <= 0 or not likely[0]:
        return []

    margins = t_margin(np.sqrt(errors**2 + evidence.model_errors**2 + (MISFIT * means) ** 2), freedom)
    lows, highs = scores - margins - UNTRIED_DOUBT * unknown, means + margins + UNTRIED_COST * unknown
    # The model's order is steadier than these estimates: to pass its favourite, a rule must be as short and as sure.
    as_simple = np.array([len(rule.when) <= len(rules[0].when) for rule in rules])
    likely &= (scores <= scores[0]) | as_simple & (highs - lows <= AS_SURE * (highs - lows)[0]) | (lows > scores[0])
    return _best_first(rules, likely, scores, lows, highs, np.where(lows <= 0, UNPROVEN, ""))


class Claims(NamedTuple):
    """What rules gain if a Q from outside the log is right."""

    gains: np.ndarray  # (episodes, rules)
    people: np.ndarray  # (episodes,)
    checkable: np.ndarray  # by rule: the mean gain from actions that people tried
    model_errors: np.ndarray  # by rule


def with_q(tips: list[ScoredRule], rules: list[Rule], evidence: HeldOutEvidence, claims: Claims) -> list[ScoredRule]:
    """The log's own `tips`, unless Q agrees with the log and knows of a gain that the log can't show."""
    means, errors, freedom = means_over(evidence.gains, evidence.people)
    scores, spreads, own_freedom = means_over(claims.gains, claims.people)
    doubt = np.sqrt(errors**2 + evidence.model_errors**2 + evidence.credit_errors**2 + (MISFIT * means) ** 2)
    checked, tiny = claims.checkable, 1e-9 * np.abs(claims.gains).max()
    contradicted = np.abs(checked - means) > t_margin(doubt, freedom, CONTRADICTS) + tiny
    best = scores.argmax()
    if contradicted.any() or (tips and (checked[best] > scores[best] / 2 or tips[0].score > scores[best])):
        return tips
    margins = t_margin(np.sqrt(spreads**2 + claims.model_errors**2 + (MISFIT * scores) ** 2), own_freedom)
    return _best_first(
        rules,
        scores > t_margin(spreads, own_freedom) + tiny,
        scores,
        scores - margins,
        scores + margins,
        [BY_Q] * len(rules),
    )


def _best_first(
    rules: list[Rule], offered: np.ndarray, scores: np.ndarray, lows: np.ndarray, highs: np.ndarray, notes: Any
) -> list[ScoredRule]:
    places = sorted(np.flatnonzero(offered), key=lambda place: -scores[place])
    return [
        ScoredRule(rules[at], float(scores[at]), (float(lows[at]), float(highs[at])), str(notes[at])) for at in places
    ]


def assumptions(rule: Rule, episodes: Episodes, form: Structure) -> Iterator[str]:
    """Sentences on what the rule's gain rests on, where the log can't show it."""
    applies, taken = episodes.applies(rule), episodes.action == episodes.action_number(rule.action)
    did_both = episodes.totals(applies & taken) * episodes.totals(applies & ~taken)
    at_once = not episodes.pays_only_at_the_end and form.actions_pay
    if (
        taken.any()
        and PLAYERS not in form.controls.names
        and not (at_once and np.count_nonzero(did_both) >= MIN_CONTRASTS)
    ):
        yield (
            "The log can't separate skill from action here, so the gain rests on the assumption that those who took "
            "the action would otherwise have done as well as the rest. Several episodes from each named player, with "
            "varied choices, would test that."
        )
    if not form.lengths_are_steered and not form.log.goes_on[form.log.shows_next].all():
        yield "Actions showed no effect on how long an episode lasts, so the gain assumes that they have none."
    if episodes.cut_off.any():
        yield f"Some episodes were cut off. The gain is for one that runs to its end, or for {episodes.horizon} steps."
