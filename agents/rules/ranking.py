"""What a rule algorithm is asked, and what it may answer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from tipbench.agents.rankings import checked_ranking
from tipbench.agents.rules import DEFAULT_RULE_ALGORITHM, RULE_ALGORITHMS
from tipbench.core.errors import InputError, with_method
from tipbench.core.seeding import rng_for
from tipbench.core.threads import one_thread
from tipbench.envs.rules.episodes import Episodes
from tipbench.envs.rules.rules import Rule
from tipbench.envs.rules.scales import MAX_BINS, Scale, bin_features

TOTAL_BINS = 1400  # shared among the features, where there are many
MAX_TIPS = 8
ALIKE = 0.7  # two rules are one tip if they share this much of where they apply
Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Search:
    features: Sequence[str] | None = None  # that a rule may name; by default all, and `step`
    actions: Sequence[str] | None = None  # that a rule may ask for
    max_conditions: int = 2
    compliance: float = 1.0  # the chance that a person follows the rule, each time that it applies
    q: np.ndarray | None = None  # (decisions, actions), if Q comes from outside the log
    predicates: Sequence[str] = ()  # the features that the user made

    def __post_init__(self) -> None:
        if self.max_conditions not in (0, 1, 2):
            raise InputError("A rule has 0, 1 or 2 conditions. For more, join some in a predicate of your own.")
        if not 0 < self.compliance <= 1:
            raise InputError(f"The compliance must be above 0 and at most 1, but is {self.compliance}.")

    def action_numbers(self, episodes: Episodes) -> list[int]:
        return [episodes.action_number(action) for action in self.actions or episodes.actions]

    def columns(self, episodes: Episodes) -> list[int]:
        """The places of the features that a rule may name."""
        return [place for place, name in enumerate(episodes.features) if self.features is None or name in self.features]


def bin_episodes(episodes: Episodes) -> tuple[list[Scale], np.ndarray]:
    return bin_features(episodes.features, min(MAX_BINS, TOTAL_BINS // episodes.features.shape[1]))


class ScoredRule(NamedTuple):
    rule: Rule
    score: float
    interval: tuple[float, float] | None = None  # 95%, where the score is an estimate
    note: str = ""  # for the researcher


class RuleAlgorithm(Protocol):
    def rank_rules(self, episodes: Episodes, search: Search, rng: np.random.Generator) -> Iterable[Any]:
        """`ScoredRule`s or `(rule, score)` pairs, best first. Returning none means "the log supports no tip"."""


def make_rule_algorithm(name: str, /, **settings: Any) -> RuleAlgorithm:
    """A rule algorithm by name, or as `file.py:Name`. A plug-in may call its `rank_rules(episodes, search, rng)`."""
    algorithm = RULE_ALGORITHMS.make(name, **settings)
    return with_method(algorithm, f"The rule algorithm {name!r}", "rank_rules(episodes, search, rng)")


@one_thread
def rank_rules(
    episodes: Episodes,
    algorithm: str | RuleAlgorithm = DEFAULT_RULE_ALGORITHM,
    search: Search | None = None,
    seed: int = 0,
) -> list[ScoredRule]:
    """Run an algorithm, given by name or as an object, and check what it returns."""
    name, search = algorithm if isinstance(algorithm, str) else type(algorithm).__name__, search or Search()
    ranker = make_rule_algorithm(algorithm) if isinstance(algorithm, str) else algorithm
    ranking = ranker.rank_rules(episodes, search, rng_for("rule algorithm", seed))
    return checked_ranking(ranking, "rule", name, lambda entry: _read(entry, episodes, search))


def unlike(ranked: Iterable[tuple[Item, int, np.ndarray]]) -> Iterator[Item]:
    """Of items, each with its rule's action and the decisions where it applies: the first few that really differ."""
    kept: list[tuple[int, np.ndarray]] = []
    for item, action, applies in ranked:
        rivals = (other for its_action, other in kept if its_action == action)
        if applies.any() and all((applies & other).sum() < ALIKE * (applies | other).sum() for other in rivals):
            kept.append((action, applies))
            yield item
        if len(kept) == MAX_TIPS:
            return


def _read(entry: Any, episodes: Episodes, search: Search) -> ScoredRule:
    scored = ScoredRule(*entry)
    if not isinstance(rule := scored.rule, Rule):
        raise ValueError("each entry should be a (Rule, score) pair")
    if len(rule.when) > search.max_conditions:
        raise ValueError(f"a rule may have at most {search.max_conditions} conditions")
    rule.holds(episodes.features.head(1))
    if episodes.action_number(rule.action) not in search.action_numbers(episodes):
        raise ValueError("its action isn't among those asked for")
    if search.features is not None and {part.feature for part in rule.when} - set(search.features):
        raise ValueError("it names a feature that isn't among those asked for")
    return scored
