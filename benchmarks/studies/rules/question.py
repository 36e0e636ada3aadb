"""Turning what the user gave into episodes and a search."""

import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tipbench.benchmarks.studies.games import COLUMNS
from tipbench.core.errors import InputError, unknown_name
from tipbench.core.tables import fold, kind_of_table
from tipbench.envs.rules.episode_files import read_episodes
from tipbench.envs.rules.episodes import Episodes
from tipbench.envs.rules.outcomes import Outcome, find_outcomes

OTHER_LOGS = {
    "kitchen": "kitchen games. Say which kitchen, as in --scenario understaffed.",
    "decisions": "decisions on advice, and not episodes. Try tipbench analyze.",
}
Predicate = str | Callable[[pd.DataFrame], Any]


def is_minari(source: object) -> bool:
    """A dataset, its folder, or what can only be its id."""
    if not isinstance(source, str | Path):
        return hasattr(source, "iterate_episodes")
    path = Path(source)
    return path.is_dir() or (not path.exists() and str(source).rpartition("-v")[2].isdecimal())


def as_episodes(source: Any, ignore: Sequence[str] = (), known: Sequence[str] = (), arm: str | None = None) -> Episodes:
    if arm is not None and (isinstance(source, Episodes) or is_minari(source)):
        raise InputError("An arm can be chosen only from an episode file or a data frame.")
    if isinstance(source, Episodes):
        return source.without(spelled("feature", ignore, list(source.features)) or ())
    if is_minari(source):
        from tipbench.envs.rules.minari_episodes import read_minari

        return read_minari(source, ignore)
    if not isinstance(source, str | Path | pd.DataFrame):
        raise InputError(f"Tips can't be inferred from a {type(source).__name__}. Give a file, data frame or dataset.")
    try:
        return read_episodes(source, ignore=ignore, known=known, arm=arm)
    except InputError as error:
        name = "The data frame" if isinstance(source, pd.DataFrame) else source
        kinds = {"episodes": COLUMNS["episodes"]} | {game: COLUMNS[game] for game in OTHER_LOGS}
        if " lacks " in str(error) and (advice := OTHER_LOGS.get(kind_of_table(source, kinds))):
            raise InputError(f"{name} holds {advice}") from error
        raise


def without_outcomes(episodes: Episodes, known: Sequence[str], asked: Sequence[str]) -> tuple[Episodes, list[Outcome]]:
    """The log without the features that may have been recorded after the action, and those features.

    `asked` is the text of what the user wants rules to name, which can't be left out without a word.
    """
    vouched = spelled("feature", known, list(episodes.features)) or ()
    if episodes.observations is not None:  # an environment shows these before it takes an action
        return episodes, []
    outcomes = find_outcomes(episodes, [name for name in episodes.features if name not in vouched])
    for name, cause, _ in outcomes:
        if any(re.search(rf"(?<![^\W_]){re.escape(fold(name))}(?![^\W_])", fold(text)) for text in asked):
            raise unsure_when_known([Outcome(name, cause, certain=False)])
        episodes = episodes.with_note(
            f"{name} was left out: {cause}, so it seems to be recorded after the action. "
            f"If it was known beforehand, say so with --known {shlex.quote(name)}."
        )
    return episodes.without([outcome.feature for outcome in outcomes]), outcomes


def unsure_when_known(outcomes: Sequence[Outcome]) -> InputError:
    names = shlex.quote(",".join(outcome.feature for outcome in outcomes))
    causes = " ".join(f"{name} may have been recorded after the action: {cause}." for name, cause, _ in outcomes)
    return InputError(
        f"{causes} The tips depend on it, and the log can't tell. "
        f"Add --ignore {names} if so, or --known {names} if people knew it before they acted."
    )


def split_commas(names: str | Iterable[str] | None) -> list[str]:
    """Text may list several, with commas."""
    entries = [names] if isinstance(names, str) else names or ()
    return [name.strip() for entry in entries for name in str(entry).split(",") if name.strip()]


def with_predicates(episodes: Episodes, predicates: Mapping[str, Predicate]) -> Episodes:
    """Each predicate becomes a feature that is `true` or `false`."""
    made = {}
    for name, predicate in predicates.items():
        if fold(name) in map(fold, [*episodes.features, "episode", "action", "reward", "player"]):
            raise InputError(f"The predicate {name!r} has the name of a column. Give it another.")
        try:
            states = episodes.features.copy()
            holds = np.asarray(states.eval(predicate) if isinstance(predicate, str) else predicate(states))
        except Exception as error:
            features = ", ".join(episodes.features)
            raise InputError(f"The predicate {name!r} failed: {error}. The features are {features}.") from error
        if holds.shape != (len(episodes),) or holds.dtype != bool:
            raise InputError(f"The predicate {name!r} must be true or false for each state, as in fuel < 2 * distance.")
        made[name] = pd.Categorical.from_codes(holds.astype(np.int8), ["false", "true"])
    return replace(episodes, features=episodes.features.assign(**made)) if made else episodes


def spelled(kind: str, asked: str | Iterable[object] | None, known: Sequence[str]) -> list[str] | None:
    """The known names that were asked for, whatever their letter case. Text may list several, with commas."""
    if not asked:
        return None
    spellings = {fold(name): name for name in known} | {name: name for name in known}
    found = []
    for entry in map(str, [asked] if isinstance(asked, str) else asked):
        for name in [entry] if entry in spellings else entry.split(","):
            if name not in spellings and fold(name) not in spellings:
                raise unknown_name(kind, name.strip(), known)
            found.append(spellings.get(name) or spellings[fold(name)])
    return list(dict.fromkeys(found))
