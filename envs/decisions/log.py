"""The decision log: a row for each person and trial, all stated about the advised option. See docs/decisions.md.

In memory it is a DataFrame sorted by person's id, and then by time. Its index is each row's place in the file. Labels
are categoricals. `condition`, `explanation` and `options` are always there; any other optional column is there only if
some row needs it, and is NaN where a row doesn't give it. Without `trial`, a person's rows keep the file's order.
`attrs["notes"]` says how the file was understood.

A trial is one of four kinds: `advised`, `unaided`, `handed_over`, or not `answered`.
"""

import hashlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tipbench.core.tables import fold_label, write_table

FORMAT_VERSION = 2  # in 1, every trial was advised and answered, and had no block, status or LATER_NUMBERS
REQUIRED = ("person", "advice_right", "final_agrees", "final_right")
FLAGS = ("advice_right", "own_agrees", "own_right", "final_agrees", "final_right")
CHANCES = ("own_belief", "final_belief", "advice_confidence")
LABELS = ("person", "item", "condition", "explanation", "player_status")
HELP = {"advice_shown": 1.0, "handed_over": 0.0}  # with their usual values
LATER_NUMBERS = ("propensity", "seconds", "checks_failed")
COLUMNS = ("person", "block", "trial", *LABELS[1:], "options", *FLAGS, *CHANCES, *HELP, *LATER_NUMBERS)
STATUSES = ("finished", "playing", "dropped_out")
CONTEXT_PREFIX = "context_"
NO_EXPLANATION = "none"
DEFAULTS = {"condition": "all", "explanation": NO_EXPLANATION, "options": 2}


def make_log(columns: Mapping[str, Any] | pd.DataFrame) -> pd.DataFrame:
    """A log from columns that are known to be possible."""
    log = pd.DataFrame(columns).reset_index(drop=True)
    log = log[[name for name in log if name in REQUIRED or log[name].notna().any()]]
    log = _with_help(log.assign(**{name: value for name, value in DEFAULTS.items() if name not in log}))
    log = log[[*(name for name in COLUMNS if name in log), *sorted(context_columns(log))]]
    when = [log.get("trial", log.index), np.nan_to_num(column(log, "block"))]
    log = log.iloc[np.lexsort([*when, natural_ranks(log.person)])]
    kinds = {name: np.int64 if name in ("trial", "options") else float for name in log if name not in LABELS}
    labels = {name: pd.factorize(log[name]) for name in LABELS if name in log}
    return log.astype(kinds).assign(
        **{name: pd.Categorical.from_codes(codes, found.astype(str)) for name, (codes, found) in labels.items()}
    )


def offered(log: pd.DataFrame) -> np.ndarray:
    """Whether each row says that it had advice. Where it doesn't say, advice that is blank wasn't shown."""
    stated = column(log, "advice_shown")
    return np.where(np.isnan(stated), ~np.isnan(column(log, "advice_right")), stated == 1)


def _with_help(log: pd.DataFrame) -> pd.DataFrame:
    """Nobody saw the advice of a trial that was handed over."""
    handed, right = handed_over(log), column(log, "advice_right")
    seen = offered(log) & ~handed
    if handed.any():
        log = log.assign(
            final_agrees=np.where(handed, 1, column(log, "final_agrees")),
            final_right=np.where(handed, right, column(log, "final_right")),
        )
    usual = [name for name, flags in zip(HELP, (seen, handed), strict=True) if (flags == HELP[name]).all()]
    return log.assign(advice_shown=seen, handed_over=handed).drop(columns=usual)


def natural_ranks(labels: pd.Series | pd.Categorical) -> np.ndarray:
    """Each label's place among the different ones, where p2 comes before p10."""
    codes, found = pd.factorize(labels)
    keys = [(re.sub(r"\d+", lambda digits: digits[0].zfill(30), text.casefold()), text) for text in map(str, found)]
    return np.argsort(sorted(range(len(keys)), key=keys.__getitem__))[codes]


def shown(log: pd.DataFrame) -> np.ndarray:
    """Whether the person was shown the advice."""
    return column(log, "advice_shown") != 0


def handed_over(log: pd.DataFrame) -> np.ndarray:
    """Whether the adviser decided alone."""
    return column(log, "handed_over") == 1


def answered(log: pd.DataFrame) -> np.ndarray:
    """Whether the trial has a final answer, the person's or the adviser's."""
    return ~np.isnan(column(log, "final_right"))


def advised(log: pd.DataFrame) -> np.ndarray:
    """Whether the person answered after seeing the advice. Only these trials tell of reliance."""
    return shown(log) & answered(log)


def unaided(log: pd.DataFrame) -> np.ndarray:
    """Whether the person gave the final answer without the advice."""
    return answered(log) & ~shown(log) & ~handed_over(log)


def explanations_in(label: str) -> tuple[str, ...]:
    """The explanations that a label joins with +. A name such as C++ stays whole."""
    parts = [part.strip() for part in label.split("+")]
    return tuple(part for part in (parts if all(parts) else [label]) if part and fold_label(part) != NO_EXPLANATION)


def join_explanations(names: Iterable[str]) -> str:
    """The one label for a set of explanations, whatever their order."""
    return "+".join(sorted(set(names), key=fold_label)) or NO_EXPLANATION


def without_row_order(log: pd.DataFrame) -> pd.DataFrame:
    """A log with no `trial` has each person's rows shuffled, the same way whatever their order in the file."""
    if "trial" in log:
        return log
    content = pd.util.hash_pandas_object(log, index=False)
    repeats = content.groupby(content.to_numpy()).cumcount()  # so that rows which are alike don't stay together
    keys = pd.util.hash_array(content.to_numpy() + repeats.to_numpy(np.uint64))
    return log.iloc[np.lexsort([keys, log.person.cat.codes])]


def context_columns(log: pd.DataFrame) -> list[str]:
    return [name for name in log if name.startswith(CONTEXT_PREFIX)]


def column(log: pd.DataFrame, name: str) -> np.ndarray:
    """An optional column of numbers, NaN wherever the log doesn't give it."""
    return log[name].to_numpy(dtype=float) if name in log else np.full(len(log), np.nan)


def person_starts(log: pd.DataFrame) -> np.ndarray:
    """Where each person's rows start, and then where the last one's end."""
    return np.flatnonzero(np.diff(log.person.cat.codes.to_numpy(dtype=np.int64), prepend=-1, append=-1))


def sum_so_far(log: pd.DataFrame, values: np.ndarray) -> np.ndarray:
    """For each row, the sum of `values` over the same person's earlier rows. NaN counts as 0."""
    people = log.person.cat.codes.to_numpy()
    earlier = pd.Series(np.nan_to_num(values), dtype=float).groupby(people).shift(fill_value=0.0)
    return earlier.groupby(people).cumsum().to_numpy()


def split_people(log: pd.DataFrame, parts: int, rng: np.random.Generator) -> list[pd.DataFrame]:
    """`parts` logs that share no person, as equal in people as can be."""
    sizes = np.diff(person_starts(log))
    part = np.repeat(rng.permutation(len(sizes)) % parts, sizes)
    return [log[part == number] for number in range(parts)]


def log_hash(log: pd.DataFrame) -> str:
    """A hash of what the log says, however its file was laid out. Of people's ids, only their order counts."""
    found = hashlib.sha256()
    for name in log:
        values = log[name]
        found.update(f"{name}\n".encode())
        if name in LABELS:
            values, labels = pd.factorize(values)
            found.update(b"" if name == "person" else "\n".join(labels).encode())
        found.update((np.nan_to_num(np.asarray(values, dtype=float), nan=np.inf) + 0.0).astype("<f8").tobytes())
    return found.hexdigest()


def write_log(log: pd.DataFrame, path: Path | str) -> None:
    """In the oldest format that can hold it."""
    whole = [
        name for name in (*FLAGS, *HELP, "block", "checks_failed") if name in log and not (log[name] % 1 > 0).any()
    ]
    is_plain = advised(log).all() and not {"block", "player_status", *LATER_NUMBERS} & set(log)
    write_table(log.astype(dict.fromkeys(whole, "Int64")).assign(format=1 if is_plain else FORMAT_VERSION), path)
