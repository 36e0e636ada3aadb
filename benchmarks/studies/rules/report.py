"""What `infer` says about a log of episodes: the tip to give, what it will gain, and how to test it."""

import inspect
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tipbench.agents.rules.evidence import people_of
from tipbench.agents.rules.ranking import Search
from tipbench.agents.rules.trial import POWER, UPTAKES, uptakes
from tipbench.benchmarks.studies.comparison import UNTOLD, first_named
from tipbench.benchmarks.studies.rules.losses import NO_LOSSES, loss_map, losses_section
from tipbench.benchmarks.studies.rules.tips import RuleTip
from tipbench.core.report.blocks import (
    Block,
    Bullets,
    Code,
    Column,
    Lead,
    Section,
    Table,
    count_of,
    digits_for,
    interval,
    number,
    percent,
)
from tipbench.core.result import Result
from tipbench.envs.rules.episodes import STEP, Episodes
from tipbench.envs.rules.rules import plain_number

NO_TIP = "The log supports no tip."
NO_INTERVAL = (np.nan, np.nan)


@dataclass(frozen=True)
class Question:
    source: str
    algorithm: str
    episodes: Episodes
    search: Search
    stated_compliance: bool
    predicates: Mapping[str, object] = field(default_factory=dict)  # as text, or as functions
    terms: Mapping[str, str] = field(default_factory=dict)  # what a public study's actions and features mean


def rules_result(question: Question, tips: list[RuleTip], why_none: Sequence[str] = ()) -> Result:
    episodes, search, ranking = question.episodes, question.search, _ranking(tips)
    mean = episodes.reward.sum() / episodes.count
    people = f" by {count:,} people" if (count := len(episodes.player_names)) > 1 else ""
    summary = (
        f"Based on {count_of(episodes.count, 'episode')} ({count_of(len(episodes), 'decision')}){people}, "
        f"which earned {number(mean, digits_for(mean))} on average. "
        f"The algorithm is {question.algorithm}."
    )
    # With no tip, the losses by a model of the log are its noise.
    losses = loss_map(episodes, search) if tips or search.q is not None else NO_LOSSES
    blocks: list[Block] = [*(_lead(question, tips[0]) if tips else [Lead(NO_TIP), *why_none])]
    blocks += [*_own_words(question, tips), summary]
    if tips:
        blocks += [_tips_block(ranking, question, tips[0]), _trial(question, tips[0])]
    if len(losses):
        blocks.append(losses_section(losses, by_given_q=search.q is not None))
    blocks.append(Section("Terms", [Bullets(_terms(question, tips, len(losses) > 0))], printed=False))
    sizes = {"episodes": episodes.count, "decisions": len(episodes), "compliance": search.compliance}
    notes = _notes(tips, episodes, search)
    return Result(
        f"Tips from {question.source}",
        blocks,
        tables={"ranking": ranking, **({"losses": losses.reset_index(allow_duplicates=True)} if len(losses) else {})},
        long_tables=["ranking", "losses"],
        values={"algorithm": question.algorithm, **sizes, "tips": [tip.as_json() for tip in tips]}
        | ({} if tips else {"notes": [" ".join([NO_TIP, *why_none]), *notes]}),
        objects={"tips": tips, "losses": losses, "episodes": episodes, "search": search, "summary": summary},
        notes=notes,
    )


def _ranking(tips: list[RuleTip]) -> pd.DataFrame:
    gains = ["expected", "expected_low", "expected_high", "score", "score_low", "score_high"]
    rows = [
        (
            *(str(tip.tip), tip.text, tip.expected, *(tip.expected_interval or NO_INTERVAL)),
            *(tip.score, *(tip.interval or NO_INTERVAL), tip.applies, tip.already, tip.players_needed),
        )
        for tip in tips
    ]
    frame = pd.DataFrame(rows, columns=["tip", "text", *gains, "applies", "already", "players_needed"])
    return frame.astype(dict.fromkeys(gains, float) | {"players_needed": "Int64"})


def _lead(question: Question, tip: RuleTip) -> list[Block]:
    digits = digits_for(tip.score)

    def gain(value: float, ends: tuple[float, float] | None, label: str = "") -> str:
        return f"{number(value, digits)} an episode " + interval(*ends or NO_INTERVAL, f".{digits}f").replace(
            "(", f"({label}"
        )

    use = (
        f"It applies in {_share(tip.applies)} of decisions, and is already followed in {_share(tip.already)} of those."
    )
    if not tip.expected:
        return [Lead(f"Give this tip: {tip.text}"), f"{question.algorithm} doesn't forecast a gain in reward. {use}"]
    expected = gain(tip.expected, tip.expected_interval, "95% interval: ").strip()
    if question.stated_compliance:
        forecast = f"If people follow it {_how_often(question.search)}, as you said, expect a gain of {expected}."
    else:
        forecast = (
            f"If people are merely told it, expect a gain of {expected}. If they always followed it, the gain would "
            f"be {gain(tip.score, tip.interval).strip()}. Uptake is known from only {len(UPTAKES)} experiments."
        )
    return [Lead(f"Give this tip: {tip.text}"), forecast, use]


def _how_often(search: Search) -> str:
    return "every time" if search.compliance == 1 else f"{search.compliance * 100:.3g}% of the time"


def _own_words(question: Question, tips: list[RuleTip]) -> list[Block]:
    """What the user's predicates mean, and those of a public study's words that the first tip uses."""
    used = {name for tip in tips[:1] for name in (tip.action, *(part.feature for part in tip.when))}
    meanings = [_meaning(name, text) for name, text in question.terms.items() if name in used]
    meanings += [_meaning(name, f"true where {_test_of(test)}") for name, test in question.predicates.items()]
    return [Bullets(meanings)] if meanings else []


def _meaning(name: str, text: str) -> str:
    return f'"{name.replace("_", " ")}": {text}.'


def _test_of(predicate: object) -> str:
    """Text as it was given, and a function by its docstring or its code."""
    if isinstance(predicate, str):
        return predicate
    if inspect.isfunction(predicate) and predicate.__doc__:
        return f"your function {predicate.__name__} holds: {' '.join(predicate.__doc__.split()).rstrip('.')}"
    try:
        return f"your function holds, as written in: {' '.join(inspect.getsource(predicate).split())}"  # type: ignore[arg-type]
    except (OSError, TypeError):
        return f"your function {getattr(predicate, '__name__', type(predicate).__name__)} holds"


def _tips_block(ranking: pd.DataFrame, question: Question, best: RuleTip) -> Table:
    format = f".{digits_for(best.score)}f"
    gains = {"expected": "gain to expect", "score": "if always followed"}
    if best.expected is None or question.stated_compliance:
        gains = {"score": "score" if best.expected is None else f"gain if followed {_how_often(question.search)}"}
    columns = [
        Column("text", "tip"),
        *(Column(name, label, format, interval=True) for name, label in gains.items()),
        Column("applies", "applies in", _share),
        Column("already", "already followed in", _share),
        *([] if best.expected is None else [Column("players_needed", "people an arm")]),
    ]
    return Table(ranking, columns, "Tips are alternatives, so their gains don't add up. Brackets hold 95% intervals.")


def _share(value: float) -> str:
    return percent(value, 0 if value > 0.02 else 1)


def _trial(question: Question, tip: RuleTip) -> Section:
    episodes, size = question.episodes, "Put people at random in two arms, and tell only one the tip."
    if tip.players_needed:
        each = round(episodes.count / (people_of(episodes).max() + 1))
        episodes_each = "one episode" if each == 1 else f"about {each:,} episodes"
        size += (
            f" With {tip.players_needed:,} people an arm, who each play {episodes_each}, "
            f"the trial has an {POWER:.0%} chance of showing a gain as large as expected."
        )
        if episodes.player is None or not np.ptp(episodes.player):
            size += " The log doesn't tell people apart, so that takes each of its episodes for a different person's."
    named = {part.feature for part in tip.when}
    tests = [f"{name}={test}" for name, test in question.predicates.items() if name in named and isinstance(test, str)]
    command = ["tipbench", "analyze", "trial.csv", "--tip", str(tip.tip)]
    command += [word for test in tests for word in ("--predicate", test)]
    then = "Log it in the same way, with the columns player and arm. Then:"
    return Section("Test the tip", [f"{size} {then}", Code(shlex.join(command))])


def _terms(question: Question, tips: list[RuleTip], has_losses: bool) -> list[str]:
    first = plain_number(question.episodes.features[STEP].iloc[0])
    terms = [
        "An episode is one run of decisions, such as a game or a shift, and its reward is the sum of theirs. "
        f"A step is a decision's place in it, counted from {first}.",
        "A feature is a column of the log that people knew before they acted.",
    ]
    if tips and tips[0].expected is not None:
        terms.append(
            "A gain is the reward that an episode would earn on top, if people had that one tip and otherwise went on "
            "as they do. It is a forecast, which assumes that the features hold all that people acted on."
        )
        if not question.stated_compliance:
            terms.append(
                f"The gain to expect is {uptakes().mean():.0%} of the gain if always followed. That uptake comes from "
                f"{len(UPTAKES)} experiments, where tips brought {min(UPTAKES.values()):.0%} to "
                f"{max(UPTAKES.values()):.0%} of their forecast. So few say little about yours, and the interval "
                "includes that doubt."
            )
        terms.append(
            "An arm is one of a trial's groups. The people that it needs are for a two-sided 5% test of their own mean "
            "rewards, if they differ as much as in this log. Half the gain would need four times as many."
        )
    if tips:
        terms.append(
            "A tip applies in the decisions where its conditions hold and its action is allowed. It is already "
            'followed where people took that action there. "When you can" means that the action is sometimes ruled out.'
        )
    if has_losses:
        terms.append("An action's Q is the reward still to come after it, if every later decision were the best.")
    return [*terms, *(_meaning(name, text) for name, text in question.terms.items())]


def _notes(tips: list[RuleTip], episodes: Episodes, search: Search) -> list[str]:
    known = ", ".join(name for name in episodes.features if name not in search.predicates)
    notes = [f"Taken as known before each action: {known}.", *episodes.notes]
    said: set[str] = set()
    for tip in tips:
        if new := [sentence for sentence in re.findall(r"\S.*?\.(?= |$)|\S.*", tip.note) if sentence not in said]:
            notes.append(" ".join(new))
            said.update(new)
    if episodes.arm is not None and len(arms := episodes.arm.categories) > 1:
        notes.append(
            f"The arm isn't a feature, and the {len(arms)} arms were used together. If some were advised already, "
            f"learn from the unaided alone, as with --arm {shlex.quote(first_named(list(arms), *UNTOLD) or arms[0])}. "
            "tipbench analyze compares the arms."
        )
    if episodes.pays_only_at_the_end:
        notes.append(
            "Rewards come only at the end of an episode. Where the last state doesn't explain them, a model of the log "
            "takes them as a sum over the steps. Logging each step's own reward would give surer gains."
        )
    return notes
