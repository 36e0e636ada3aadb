"""`q-gain`, the method of Bastani, Bastani and Sinchaisri: `agents/q_gain_equation.py` with the expert's Q."""

import functools
from collections.abc import Iterable

import numpy as np

from tipbench.agents.q_gain_equation import q_gain
from tipbench.agents.rules.candidates import Candidates, leading
from tipbench.agents.rules.evidence import means_over, people_of
from tipbench.agents.rules.model.fitted import FittedModel
from tipbench.agents.rules.model.structure import Structure, find_structure
from tipbench.agents.rules.ranking import ScoredRule, Search, bin_episodes, unlike
from tipbench.core.statistics import t_margin
from tipbench.envs.rules.episodes import Episodes
from tipbench.envs.rules.rules import Rule

SHORTLIST = 100  # for each action
MAX_FITTED = 100_000  # decisions
IN_SAMPLE = "These scores come from the episodes that chose the rules, and take Q as exact, so they flatter them."


class QGainRules:
    def rank_rules(self, episodes: Episodes, search: Search, rng: np.random.Generator) -> list[ScoredRule]:
        return rank_by_equation(episodes, search, expert_q(episodes, search))


def structure_of(episodes: Episodes) -> tuple[Structure, np.ndarray]:
    """The form of a model of the log, and the decisions that chose it."""
    rows = np.flatnonzero(episodes.episode % -(-len(episodes) // MAX_FITTED) == 0)
    return find_structure(episodes, rows), rows


def expert_q(episodes: Episodes, search: Search) -> np.ndarray:
    """(decisions, actions), with -inf where illegal: the user's, or else from Q iteration in a model of the log."""
    if search.q is not None:
        return search.q
    form, rows = structure_of(episodes)
    by_step = np.zeros(episodes.horizon)
    by_step[episodes.step] = episodes.reward
    if not form.actions_matter and (episodes.reward == by_step[episodes.step]).all():
        # Nothing changes the reward, so a fitted Q would differ between actions only by its shrinkage.
        return np.where(episodes.allowed, np.cumsum(by_step[::-1])[::-1][episodes.step, None], -np.inf)
    return np.where(episodes.allowed, FittedModel(form, rows).best_q()[episodes.step, :, form.cell], -np.inf)


def expert_policy(q: np.ndarray) -> np.ndarray:
    """An expert with several equally good actions takes each equally often."""
    best = q >= q.max(axis=1, keepdims=True) - 1e-9 * np.abs(q[np.isfinite(q)]).max()
    return best / best.sum(axis=1, keepdims=True)


def rank_by_equation(episodes: Episodes, search: Search, q: np.ndarray) -> list[ScoredRule]:
    (scales, codes), columns = bin_episodes(episodes), search.columns(episodes)
    candidates, codes = Candidates([scales[column] for column in columns], search.max_conditions), codes[:, columns]
    shortlist = []
    for action in search.action_numbers(episodes):
        weight, sums = search.compliance / episodes.count, functools.partial(candidates.sums, codes)
        scores = q_gain(*_changed_and_played(episodes, q, action), weight, sums)
        # Of rules with one score, the shorter wins.
        scores = np.where(candidates.offered, scores * (1 - 1e-6 * candidates.length), -np.inf)
        shortlist += [(scores[region], action, region) for region in leading(scores, SHORTLIST)]
    shortlist.sort(key=lambda entry: -entry[0])
    rules = (Rule(episodes.actions[action], candidates.when(region)) for _, action, region in shortlist)
    distinct = unlike((rule, episodes.action_number(rule.action), episodes.applies(rule)) for rule in rules)
    return score_rules(distinct, episodes, search, q)


def score_rules(rules: Iterable[Rule], episodes: Episodes, search: Search, q: np.ndarray) -> list[ScoredRule]:
    """Those that gain, best first. The interval shows only how people vary."""
    scored = []
    for rule in rules:
        steps = _changed_and_played(episodes, q, episodes.action_number(rule.action))
        gains = q_gain(*steps, search.compliance * episodes.applies(rule), episodes.totals)
        if (mean := float(gains.mean())) > 1e-9 * np.abs(steps[1]).max():
            margin = float(t_margin(*means_over(gains[:, None], people_of(episodes))[1:])[0])
            scored.append(ScoredRule(rule, mean, (mean - margin, mean + margin), IN_SAMPLE))
    return sorted(scored, key=lambda entry: -entry.score)


def _changed_and_played(episodes: Episodes, q: np.ndarray, action: int) -> tuple[np.ndarray, np.ndarray]:
    played = q[np.arange(len(q)), episodes.action]
    return np.where(episodes.allowed[:, action] & np.isfinite(q[:, action]), q[:, action], played), played
