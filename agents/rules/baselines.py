"""The baselines: two that imitate the expert, and a control."""

from collections.abc import Iterator

import numpy as np

from tipbench.agents.rules.candidates import Candidates
from tipbench.agents.rules.q_gain import expert_policy, expert_q, rank_by_equation, score_rules
from tipbench.agents.rules.ranking import ScoredRule, Search, bin_episodes
from tipbench.envs.rules.episodes import Episodes
from tipbench.envs.rules.rules import Condition, Rule

UNIT = "A score here counts the decisions in an episode that would newly agree with the expert, and not reward."
MAX_STATES = 20_000


class FrequencyRules:
    """The paper's baseline: `q-gain` with Q replaced by how often the expert takes that action there."""

    def rank_rules(self, episodes: Episodes, search: Search, rng: np.random.Generator) -> list[ScoredRule]:
        q = expert_q(episodes, search)
        how_often = np.where(np.isfinite(q), expert_policy(q), -np.inf)
        return [entry._replace(note=UNIT) for entry in rank_by_equation(episodes, search, how_often)]


class DistilledTree:
    """A shallow decision tree distilled from the expert, as in VIPER (Bastani, Pu and Solar-Lezama, 2018).

    As there, a state weighs as much as its best action beats its worst. VIPER also plays each tree to gather more
    states; a log can't be played, so this one learns from people's. Each leaf is a rule, ranked as by `q-gain`.
    """

    def rank_rules(self, episodes: Episodes, search: Search, rng: np.random.Generator) -> list[ScoredRule]:
        from sklearn.tree import DecisionTreeClassifier

        q, actions = expert_q(episodes, search), search.action_numbers(episodes)
        stakes = q.max(axis=1) - np.where(np.isfinite(q), q, np.inf).min(axis=1)
        lessons = (expert_policy(q) * stakes[:, None])[:, actions]
        rows, taught = np.nonzero(lessons)
        kept = rng.permutation(len(rows))[:MAX_STATES]
        rows, taught = rows[kept], taught[kept]
        (scales, codes), columns = bin_episodes(episodes), search.columns(episodes)
        candidates = Candidates([scales[column] for column in columns], search.max_conditions)
        questions = list(_questions(candidates.conditions))
        if not (len(rows) and questions and search.max_conditions):
            return score_rules([Rule(episodes.actions[action]) for action in actions], episodes, search, q)
        answers = candidates.holds(np.array([place for place, _, _ in questions]), codes[rows][:, columns])
        learner = DecisionTreeClassifier(max_depth=search.max_conditions, random_state=int(rng.integers(2**31)))
        tree = learner.fit(answers, taught, lessons[rows, taught]).tree_

        def leaves(node: int, when: tuple[Condition, ...]) -> Iterator[Rule]:
            if tree.children_left[node] < 0:
                yield Rule(episodes.actions[actions[learner.classes_[tree.value[node].argmax()]]], when)
            else:
                _, yes, no = questions[tree.feature[node]]
                yield from leaves(tree.children_right[node], (*when, yes))
                yield from leaves(tree.children_left[node], (*when, no))

        return score_rules(leaves(0, ()), episodes, search, q)


def _questions(conditions: list[Condition]) -> Iterator[tuple[int, Condition, Condition]]:
    """Each split: its number among the candidates' conditions, and what holds on its two sides."""
    # A feature's thresholds come in the same order for <= as for >=.
    lower_bounds = (condition for condition in conditions if condition.op == ">=")
    for number, condition in enumerate(conditions, start=1):
        if condition.op == "==":
            yield number, condition, condition._replace(op="!=")
        elif condition.op == "<=":
            yield number, condition, next(lower_bounds)


class RandomRule:
    def rank_rules(self, episodes: Episodes, search: Search, rng: np.random.Generator) -> list[ScoredRule]:
        scales = bin_episodes(episodes)[0]
        choices = [scales[column].conditions for column in rng.permutation(search.columns(episodes))]
        when = [conditions[rng.integers(len(conditions))] for conditions in choices if conditions]
        action = episodes.actions[rng.choice(search.action_numbers(episodes))]
        return [ScoredRule(Rule(action, tuple(when[: search.max_conditions])), 0.0)]
