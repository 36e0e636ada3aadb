"""`tipbench.infer`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tipbench.agents.rules import DEFAULT_RULE_ALGORITHM
from tipbench.agents.rules.model.structure import sharing_structures
from tipbench.agents.rules.ranking import Search, make_rule_algorithm, rank_rules
from tipbench.agents.tips import DEFAULT_ALGORITHM
from tipbench.benchmarks.studies.rules.no_tip import left_out, likely_cause
from tipbench.benchmarks.studies.rules.question import (
    Predicate,
    as_episodes,
    spelled,
    split_commas,
    unsure_when_known,
    with_predicates,
    without_outcomes,
)
from tipbench.benchmarks.studies.rules.report import Question, rules_result
from tipbench.benchmarks.studies.rules.tips import describe
from tipbench.core.errors import InputError
from tipbench.core.report.folder import Out, check_folder
from tipbench.core.result import Result
from tipbench.envs.public_studies import log_path, public_studies

if TYPE_CHECKING:
    from tipbench.envs.kitchen.scenario import Scenario


@sharing_structures()
def infer(
    log: Any,
    scenario: "str | Path | Scenario | None" = None,
    *,
    algorithm: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    arm: str | None = None,
    features: str | Sequence[str] | None = None,
    actions: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    known: str | Sequence[str] | None = None,
    predicates: Mapping[str, Predicate] | None = None,
    max_conditions: int = 2,
    compliance: float | None = None,
    q: Any = None,
    out: Out = None,
    overwrite: bool = False,
) -> Result:
    """Rank if-then tips from logged episodes of any problem, or count tips from a file of kitchen games.

    Args:
        log: An episode file, a data frame with its columns, a public study's name or a Minari dataset.
            With `scenario`, kitchen traces.
        scenario: The kitchen that was played. The arguments from `arm` to `q` aren't for kitchens.
        algorithm: A name, or `file.py:Name`. By default `lookahead`, or `tailored` in a kitchen.
        settings: The algorithm's settings.
        seed: The algorithm's seed.
        arm: The only arm of a trial to learn from. By default all, but a public study's control.
        features: The only features that a rule may name, besides the predicates. `step` is one.
        actions: The only actions that a rule may ask for.
        ignore: Columns to leave out of the model altogether.
        known: Columns that people knew before they acted, though they look like outcomes, times or ids.
        predicates: More conditions, by name: a function of the features' data frame, or text such as "fuel < 2 * km".
        max_conditions: In a rule.
        compliance: The chance that a person follows a tip, each time that it applies. By default a tip's `score`
            is for always following it, and `expected` allows for the uptake seen in four experiments.
        q: Where Q comes from, if not the log: an environment with an exact model, a Q-network, or a function.
        out: A folder for the report, or True for a new one in `results/`.
        overwrite: Whether `out` may already hold files.

    Returns:
        The `tips`, best first, and `notes` on them. There are none where the log supports none.
    """
    public = public_studies().get(log.lower()) if isinstance(log, str) and scenario is None else None
    if public or (isinstance(log, str) and log.isalnum()):  # a misspelt study gets a suggestion
        log, arm = log_path(log), arm or ("control" if public else None)
    check_folder(out, overwrite, inputs := [log, scenario, q, algorithm])
    if scenario is not None:
        from tipbench.benchmarks.studies.kitchen.inferring import infer_tips

        if (
            any((arm, features, actions, ignore, known, predicates))
            or q is not None
            or (max_conditions, compliance) not in ((2, None), (2, 1))
        ):
            raise InputError("Arms, features, actions, predicates, conditions, compliance and Q are for episode files.")
        result = infer_tips(log, scenario, algorithm or DEFAULT_ALGORITHM, settings, seed)
        return result.save(out, overwrite, name="tips", inputs=inputs)

    algorithm = algorithm or DEFAULT_RULE_ALGORITHM
    ranker, made = make_rule_algorithm(algorithm, **(settings or {})), tuple(predicates or ())
    search = Search(
        max_conditions=max_conditions, compliance=1.0 if compliance is None else compliance, predicates=made
    )
    episodes = as_episodes(log, split_commas(ignore), split_commas(known), arm)
    for note in (*public.cautions[:1], public.acknowledgement) if public else ():
        episodes = episodes.with_note(note)
    if q is not None:
        from tipbench.agents.rules.q_sources import with_q

        episodes, values = with_q(episodes, q)
        search = replace(search, q=values)
    asked = [*split_commas(features), *(test for test in (predicates or {}).values() if isinstance(test, str))]
    episodes, outcomes = without_outcomes(episodes, split_commas(known), asked)
    episodes = with_predicates(episodes, predicates or {})
    named = spelled("feature", features, list(episodes.features))
    search = replace(search, features=named and [*named, *made], actions=spelled("action", actions, episodes.actions))
    tips = describe(rank_rules(episodes, ranker, search, seed), episodes, compliance)
    if tips and (unsure := [outcome for outcome in outcomes if not outcome.certain]):
        raise unsure_when_known(unsure)
    why_none = []
    if not tips:
        cause = likely_cause(episodes, search, lambda freer: rank_rules(episodes, ranker, freer, seed))
        why_none = [cause, *left_out(split_commas(ignore), outcomes)]
    source = public.name if public else Path(log).name if isinstance(log, str | Path) else "the log"
    terms = public.terms if public else {}
    question = Question(source, algorithm, episodes, search, compliance is not None, predicates or {}, terms)
    return rules_result(question, tips, why_none).save(out, overwrite, name="tips", inputs=inputs)
