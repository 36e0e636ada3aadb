"""`lookahead`, ours.

1. Learn from the log what actions pay, where they lead and how people choose (`model/structure.py`).
2. Follow each promising rule forward in that model, with people going on as they do (`model/climbing.py`).
3. Cross-fit: choose again without each fold of the episodes, and measure that choice on the fold (`model/held_out.py`).
   That shows how much choosing flatters a rule, and whether any gain is left (`evidence.py`).
"""

import itertools
from dataclasses import replace
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass

from tipbench.agents.rules.evidence import MISFIT, Claims, HeldOutEvidence, assumptions, people_of, supported, with_q
from tipbench.agents.rules.model.climbing import Choice, RuleSpace, climb
from tipbench.agents.rules.model.fitted import FittedModel
from tipbench.agents.rules.model.guided import features_of, guided_by, guided_gains
from tipbench.agents.rules.model.held_out import credit_errors, held_out_gains, model_errors
from tipbench.agents.rules.model.log import BinnedLog
from tipbench.agents.rules.model.structure import find_structure
from tipbench.agents.rules.ranking import MAX_TIPS, ScoredRule, Search, unlike
from tipbench.envs.rules.episodes import Episodes
from tipbench.envs.rules.rules import Rule

MIN_EPISODES = 5  # in which a rule's action was taken where it applies
MOST_FORGONE = 0.15  # of a gain, for a shorter rule
FEW = 0.05  # of the episodes
MAX_CHOOSING = 100_000  # decisions; of a log with twice as many, the rest only measure


class Split(NamedTuple):
    choosing: np.ndarray  # the decisions of some episodes
    measuring: np.ndarray  # and of the others


@dataclass(frozen=True, kw_only=True, config=ConfigDict(extra="forbid"))
class Lookahead:
    folds: Annotated[int, Field(ge=2, le=20)] = 5
    confidence: Annotated[float, Field(ge=0.5, lt=1)] = 0.9  # that a rule helps, for it to be offered

    def rank_rules(self, episodes: Episodes, search: Search, rng: np.random.Generator) -> list[ScoredRule]:
        if episodes.count < MIN_EPISODES:
            return []
        episodes, search = _within_reach(episodes, search)
        splits, q = self._split(episodes, rng), search.q
        rows = splits[0].choosing if len(splits) == 1 else np.arange(len(episodes))
        columns = search.columns(episodes)
        made = [column for column in columns if episodes.features.columns[column] in search.predicates]
        wanted = [
            *(made if search.features is None else columns),
            *([] if q is None else features_of(q, BinnedLog(episodes))),
        ]
        form = find_structure(episodes, rows, wanted)
        if q is None and not form.actions_matter:
            return []
        space, model = RuleSpace(form, search, columns), FittedModel(form, rows)
        own = _leaders(model, space) if form.actions_matter else []
        proposed = [] if q is None else _leaders(guided_by(model, q), space, witnesses=0)
        if not (choices := list(dict.fromkeys([*own, *proposed]))):
            return []
        evidence = _cross_fit(model, space, choices, splits)
        rules = [Rule(episodes.actions[action], space.candidates.when((a, b))) for action, a, b in choices]
        tips = supported(rules, evidence, self.confidence) if own else []
        if q is not None and proposed:
            guided = guided_by(model, q)
            claims = guided_gains(guided, space, choices, q)
            checkable = guided_gains(guided_by(model, q, only_tried=True), space, choices, q).mean(axis=0)
            errors = model_errors(guided, space.advice(choices))
            tips = with_q(tips, rules, evidence, Claims(claims, people_of(episodes), checkable, errors))
        distinct = unlike((tip, episodes.action_number(tip.rule.action), episodes.applies(tip.rule)) for tip in tips)
        return [
            tip._replace(note=" ".join([tip.note, *assumptions(tip.rule, episodes, form)]).strip()) for tip in distinct
        ]

    def _split(self, episodes: Episodes, rng: np.random.Generator) -> list[Split]:
        """By player, where there are enough."""
        unit = people_of(episodes)
        unit = unit if unit.max() >= 4 * self.folds else np.arange(episodes.count)
        count = int(unit.max()) + 1
        turn = rng.permutation(count)[unit[episodes.episode]]
        if len(episodes) > 2 * MAX_CHOOSING:
            held_out = [turn >= max(MIN_EPISODES - 2, count * MAX_CHOOSING / len(episodes))]
        else:
            held_out = [turn % self.folds == fold for fold in range(min(self.folds, count))]
        return [Split(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in held_out]


def _within_reach(episodes: Episodes, search: Search) -> tuple[Episodes, Search]:
    """Without the last steps, if only a few episodes reach them and none ends there: those few would stand for all."""
    reached, ended = np.bincount(episodes.step), episodes.step[episodes.is_last & ~episodes.cut_off]
    horizon = max(np.count_nonzero(reached >= max(MIN_EPISODES, FEW * episodes.count)), ended.max(initial=0) + 1)
    if horizon == episodes.horizon:
        return episodes, search
    return episodes.cut_to(int(horizon)), replace(
        search, q=None if search.q is None else search.q[episodes.step < horizon]
    )


def _leaders(
    model: FittedModel, space: RuleSpace, most: int | None = None, witnesses: int = MIN_EPISODES
) -> list[Choice]:
    """Rules that gain in the model, differ from each other, and ask for something that the log has seen done."""
    episodes, rows = space.form.log.episodes, model.rows

    def seen_done(choice: Choice, applies: np.ndarray) -> bool:
        doing = episodes.action[rows[applies]] == choice.action
        seen = len(np.unique(episodes.episode[rows[applies][doing]]))
        return not doing.all() and seen >= min(witnesses, model.count)

    gains = {choice: gain for choice, gain in climb(model, space).items() if gain > 1e-9 * model.stakes}
    regions = ((choice, choice.action, space.holds(choice, rows)) for choice in _simplest_first(model, space, gains))
    return list(itertools.islice(unlike(entry for entry in regions if seen_done(entry[0], entry[2])), most))


def _simplest_first(model: FittedModel, space: RuleSpace, gains: dict[Choice, float]) -> list[Choice]:
    """Best first, except that a shorter rule passes the best if the model can't tell their gains apart."""
    ranked = list(gains)
    shorter = [choice for choice in ranked if space.length(choice) < space.length(ranked[0])][:MAX_TIPS]
    if not shorter:
        return ranked
    best, errors = gains[ranked[0]], model_errors(model, space.advice([ranked[0], *shorter]), from_first=True)[1:]
    margins = np.clip(errors, MISFIT * best, MOST_FORGONE * best)
    as_good = [choice for choice, margin in zip(shorter, margins, strict=True) if gains[choice] >= best - margin]
    return list(dict.fromkeys([*sorted(as_good, key=space.length), *ranked]))


def _cross_fit(model: FittedModel, space: RuleSpace, choices: list[Choice], splits: list[Split]) -> HeldOutEvidence:
    gains, chosen_afresh, untried, advice = [], [], [], space.advice(choices)
    for split in splits:
        fitted = model if len(splits) == 1 else FittedModel(model.form, split.choosing)
        own = choices[:1] if fitted is model else _leaders(fitted, space, most=1)
        measured = held_out_gains(fitted, space, [*choices, *own], split.measuring)
        gains.append(measured[:, : len(choices)])
        chosen_afresh.append(measured[:, len(choices) :].sum(axis=1))
        untried.append(fitted.untried(advice))
    # What the model is unsure of shrinks with the episodes that correct it.
    errors = model_errors(model, advice) * np.sqrt(model.count / model.form.log.episodes.count)
    episodes, measured = model.form.log.episodes, np.concatenate([split.measuring for split in splits])
    return HeldOutEvidence(
        np.vstack(gains),
        people_of(episodes)[episodes.episode[measured[episodes.step[measured] == 0]]],
        np.concatenate(chosen_afresh),
        errors,
        credit_errors(model, advice),
        np.mean(untried, axis=0),
        model.stakes,
        model.variety,
    )
