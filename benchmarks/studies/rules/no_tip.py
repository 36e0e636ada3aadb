"""Why a log gave no tip."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tipbench.agents.rules.evidence import ALIKE, people_of
from tipbench.agents.rules.model.fitted import FittedModel
from tipbench.agents.rules.q_gain import structure_of
from tipbench.agents.rules.ranking import ScoredRule, Search, bin_episodes
from tipbench.core.report.blocks import listed
from tipbench.envs.rules.episodes import STEP, Episodes
from tipbench.envs.rules.outcomes import Outcome

FEW_EPISODES, FEW_PEOPLE = 30, 5
Rank = Callable[[Search], list[ScoredRule]]


def likely_cause(episodes: Episodes, search: Search, rank: Rank) -> str:
    """The user's own limits, if lifting them gives a tip. Otherwise, what the log lacks."""
    for options, freer in _without_limits(search):
        if ranking := rank(freer):
            sentence = ranking[0].rule.sentence(units=episodes.units)
            return f"The cause is your {options}. Without that limit, the best tip is: {sentence}"
    limits = [options for options, _ in _without_limits(search)]
    return _in_the_log(episodes) + (f" Lifting {limits[-1]} gives none either." if limits else "")


def left_out(ignored: Sequence[str], outcomes: Sequence[Outcome]) -> list[str]:
    """Columns that the model never saw may be the cause too."""
    causes = [f"your --ignore {shlex.quote(','.join(ignored))}"] if ignored else []
    causes += [f"{outcome.feature} looking like an outcome" for outcome in outcomes]
    sentence = f"If the right action depends on a column that was left out, the cause is {' or '.join(causes)}."
    return [sentence] if causes else []


def _without_limits(search: Search) -> Iterator[tuple[str, Search]]:
    """Each limit lifted alone, and then all of them."""
    lifted: dict[str, dict[str, Any]] = {}
    if search.actions is not None:
        lifted[f"--actions {shlex.quote(','.join(search.actions))}"] = {"actions": None}
    if search.features is not None:
        named = [name for name in search.features if name not in search.predicates] or search.features
        lifted[f"--features {shlex.quote(','.join(named))}"] = {"features": None}
    if search.max_conditions < Search.max_conditions:
        lifted[f"--max-conditions {search.max_conditions}"] = {"max_conditions": Search.max_conditions}
    for option, change in lifted.items():
        yield option, replace(search, **change)
    if len(lifted) > 1:
        yield listed(lifted), Search(compliance=search.compliance, q=search.q, predicates=search.predicates)


def _telling_feature(episodes: Episodes) -> str | None:
    """The one that best tells the action, if it leaves under a tenth of the mistakes of a blind guess."""
    (scales, codes), mistakes = bin_episodes(episodes), {}
    for scale, bins in zip(scales, codes.T, strict=True):
        counts = np.zeros((scale.size, len(episodes.actions)))
        np.add.at(counts, (bins, episodes.action), 1)
        mistakes[scale.name] = len(episodes) - counts.max(axis=1).sum() + scale.size / 4  # a bin is partly luck
    name, blind = min(mistakes, key=mistakes.__getitem__), len(episodes) - np.bincount(episodes.action).max()
    return name if name != STEP and mistakes[name] < blind / 10 else None


def _in_the_log(episodes: Episodes) -> str:
    if episodes.count < FEW_EPISODES:
        return f"The likely cause is too few episodes: {episodes.count:,} can show only a very large gain. Log more."
    squares = (episodes.reward - episodes.reward.mean()) ** 2
    if squares.max() > squares.sum() / 2:
        return (
            f"The likely cause is one reward of {episodes.reward[squares.argmax()]:,g}, which adds more noise than all "
            "the others together. If it is a mistake, or a code for an unknown value, leave its cell empty."
        )
    if name := _telling_feature(episodes):
        return (
            f"The likely cause is {name}, which all but gives the action away. If it was recorded after the action, "
            f"add --ignore {shlex.quote(name)}. Otherwise there is too little variety: people nearly always act alike "
            "in the same state, so the log can't show what another action would earn there."
        )
    form, rows = structure_of(episodes)
    if FittedModel(form, rows).variety < ALIKE:
        return (
            "The likely cause is too little variety: people nearly always act alike in the same state, so the log "
            "can't show what another action would earn there. They may be right. Have some of them try others."
        )
    if (people := int(people_of(episodes).max()) + 1) < FEW_PEOPLE:
        return f"The likely cause is too few people: they are the sample, and the log has {people}. Log more of them."
    if not form.actions_matter:
        return (
            "The likely cause is that no action shows an effect on rewards, or on what happens next. Either actions "
            f"make little difference, or rewards are too noisy for {episodes.count:,} episodes, or what the right "
            "action depends on isn't among the features."
        )
    if not form.actions_pay:
        return (
            "The likely cause is that no action shows an effect on the reward at the time, and what actions do to the "
            "state shows no clear gain later. Either people already do about as well as one rule allows, or rewards "
            f"are too noisy for {episodes.count:,} episodes."
        )
    return (
        "Actions do matter here, but no rule's gain stands out from the noise. Either people already do about as well "
        f"as one rule allows, or the gain is too small to show in {episodes.count:,} episodes."
    )
