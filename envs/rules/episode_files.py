"""Episode files: one row a decision. Columns that have no other meaning are features of the state before the action."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tipbench.core.errors import InputError, unknown_name
from tipbench.core.schemas import Schema
from tipbench.core.tables import Source, Table, fold, fold_label
from tipbench.envs.rules.columns import NAMES, one_spelling, ordered, read_dates
from tipbench.envs.rules.episode_order import ending_columns, order_rows
from tipbench.envs.rules.episodes import STEP, Episodes
from tipbench.envs.rules.rules import DATE

MAX_DECISIONS, MAX_FEATURES, MAX_ACTIONS, MAX_STEPS = 5_000_000, 100, 64, 2000
MAX_LABELS, MANY_IDS = 256, 30
FEW_PEOPLE = 5  # a feature allows for so few as well as `player` would
USUAL = ("episode", STEP, "action", "reward")
OPTIONAL = ("episode", STEP, "reward", "player", "arm", "legal_actions", "terminated", "truncated")
SCHEMA = Schema(("action",), OPTIONAL, numbers=("reward",), others=True, max_rows=MAX_DECISIONS)
OTHER_WORDS = {  # for a column that, if it is there, mustn't be missed
    "player": r"(participant|person|user|employee|worker|operator|agent|subject|staff|rep"
    r"|driver|nurse|doctor|clinician|analyst|technician|clerk|student|annotator)_?(id|name|no|number)?",
    "episode": r"(ep|eps|game|trajectory|traj|rollout|run|session|shift|trial)_?(id|no|number|num|index|idx)?",
    STEP: r"t|time_?step|turn|period|round|tick",
    "legal_actions": r"(valid|available|allowed|possible)_actions|action_masks?",
}
ARM_WORDS = r"(study_|trial_|experimental_)?(condition|treatment|group|variant|arm)"
EMPTY = ("", "n/a", "#n/a", "nan", "null")  # among labels, where NA may be North America
MANY_CHANGES = 30  # of action, which by chance alone wouldn't all leave the reward as it was
RARE = 0.05  # an empty reward that is rarer than this was lost, and isn't a way of writing 0


def read_episodes(
    source: Source,
    called: str = "The data frame",
    *,
    ignore: Sequence[str] = (),
    known: Sequence[str] = (),
    arm: str | None = None,
) -> Episodes:
    """Read an episode file, or a data frame with its columns.

    `ignore` names columns to leave out, and `known` those that are features even if they look like something else.
    With `arm`, only that arm's rows are read.
    """
    table = SCHEMA.read(source, called, ignore=[*ignore, *known])
    table, vouched = _without(table, ignore), {fold(name) for name in known}
    _refuse_other_words(table, vouched)
    table = _with_arm_named(table, vouched)
    table = table if arm is None else _only_arm(table, arm)
    endings, paid = ending_columns(table, vouched), _reward_column(table)
    names = [name for name in table.rows if name not in ("action", paid, *OPTIONAL, *endings.values())]
    dates = {
        name: days
        for name in (STEP, *names, "episode")
        if name in table and (days := read_dates(table, name)) is not None
    }
    clock = _time_column(dates, vouched)
    if who := _likely_player(table, [name for name in names if name not in dates and fold(name) not in vouched]):
        note = f"{who} was read as player, since episodes that share it may be alike. --known {who} makes it a feature."
        named = table.rows.assign(player=table.rows[who].astype(str).astype("category")).drop(columns=who)
        table = replace(table, rows=named, notes=(*table.notes, note))
        names.remove(who)
    groups = {name: _group(table, name) for name in ("player", "arm") if not table.is_blank(name)}

    people = [labels.codes.astype(np.int64) for labels in groups.values()]
    rows, step, truncated, notes = order_rows(table, people, dates, clock, endings)
    action, legal = _actions(table)
    log = Episodes(
        pd.DataFrame({STEP: step}),
        action.codes[rows].astype(np.intp),
        table.numbers(paid, allow_empty=True)[rows] * (1 if paid == "reward" else -1),
        tuple(action.categories),
        groups["player"].codes[rows].astype(np.intp) if "player" in groups else None,
        None if legal is None else legal[rows],
        notes=(*table.notes, *notes),
        time=dates[clock][rows] - np.floor(np.nanmin(dates[clock])) if clock else None,
        truncated=truncated,
        arm=groups["arm"][rows] if "arm" in groups else None,
        player_names=tuple(groups["player"].categories) if "player" in groups else (),
    )
    refuse_past_limit(table.source, "steps in an episode", log.horizon, MAX_STEPS)
    if paid != "reward":
        log = log.with_note(f"Lower is better: the reward is minus {paid}, so a gain is a saving.")
    if clock:
        log = log.with_note(f"{clock} was read as the time of each decision, which no tip names.")
    log = _with_totals_paid_once(_with_rewards_filled(log, table, rows, paid), paid)
    return _with_features(log, table, rows, [name for name in names if name != clock], dates, ignore)


def refuse_past_limit(source: str, what: str, count: int, limit: int) -> None:
    if count > limit:
        raise InputError(f"{source}: it has {count:,} {what}, and the limit is {limit:,}.")


def _without(table: Table, ignore: Sequence[str]) -> Table:
    columns = {fold(name): name for name in table.rows if name != "action"}
    for name in ignore:
        if fold(name) not in columns:
            raise unknown_name("column", name, columns.values())
    return replace(table, rows=table.rows.drop(columns=[columns[fold(name)] for name in ignore]))


def _refuse_other_words(table: Table, vouched: set[str]) -> None:
    for wanted, words in OTHER_WORDS.items():
        for name in () if wanted in table else table.rows:
            if not re.fullmatch(words, fold(name)) or fold(name) in vouched:
                continue
            if wanted != "player" or table.rows[name].nunique() > FEW_PEOPLE:
                raise InputError(
                    f"{table.source}: there is no column {wanted!r}, but {name!r} may be it. Rename it if so. "
                    f"Otherwise keep it as a feature with --known {name}, or leave it out with --ignore {name}."
                )


def _with_arm_named(table: Table, vouched: set[str]) -> Table:
    """A trial's arm may go by another name, if it never changes for a person and one of its labels is `control`."""
    if "arm" in table or table.is_blank("player"):
        return table
    for name in table.rows:
        if re.fullmatch(ARM_WORDS, fold(name)) and fold(name) not in vouched:
            pairs = table.rows[["player", name]].astype(str).apply(lambda cells: cells.str.casefold()).drop_duplicates()
            if pairs["player"].is_unique and (pairs[name] == "control").any():
                notes = (*table.notes, f"The column {name} was read as arm.")
                return replace(table, rows=table.rows.rename(columns={name: "arm"}), notes=notes)
    return table


def _likely_player(table: Table, names: Sequence[str]) -> str | None:
    """With none named: an id, or too many labels for a feature, that lasts an episode and comes back in others."""
    rows = table.rows
    if "player" in rows or ("episode" not in rows and STEP in rows):
        return None
    episode = rows["episode"] if "episode" in rows else pd.Series(np.arange(len(rows)), rows.index)
    for name in names:
        is_id = fold(name).endswith("_id")
        if (is_id or not table.holds_numbers(name)) and (rows[name].notna() & (rows[name] != "")).all():
            returns = (MANY_IDS if is_id else MAX_LABELS) < rows[name].nunique() < 0.75 * episode.nunique()
            if returns and rows[name].groupby(episode, observed=True).nunique().max() == 1:
                return name
    return None


def _only_arm(table: Table, arm: str) -> Table:
    if table.is_blank("arm"):
        raise InputError(f"{table.source}: there is no column arm, so leave --arm out.")
    arms = _group(table, "arm")
    if not (named := [name for name in arms.categories if fold_label(name) == fold_label(arm)]):
        raise unknown_name("arm", arm, arms.categories)
    notes = (*table.notes, f"Only the arm {named[0]} was used.")
    return replace(table.take(np.asarray(arms.isin(named))), notes=notes)


def _reward_column(table: Table) -> str:
    paid = "reward" if "reward" in table else next((name for name in table.rows if fold(name) == "cost"), None)
    if paid is None:
        raise InputError(f"{table.source}: the header lacks reward (or cost). It has {', '.join(table.rows)}.")
    sizes = np.abs(np.nan_to_num(table.numbers(paid, allow_empty=True)))
    if not sizes.any():
        raise InputError(f"{table.source}: there are no rewards (every one is empty or 0), so no action can be better.")
    table.refuse(sizes > 1e30, f"the {paid} is past the limit of 1e30.")
    return paid


def _time_column(dates: dict[str, np.ndarray], vouched: set[str]) -> str | None:
    """Of the columns of dates, the one that says when decisions were made: by its name, or else the latest."""
    names = [name for name in dates if fold(name) not in vouched]
    named = (STEP, "time", *NAMES, "episode")
    return max(names, key=lambda name: (fold(name) in named, np.nanmedian(dates[name])), default=None)


def _group(table: Table, name: str) -> pd.Categorical:
    return ordered(table.ids(name) if name == "player" else one_spelling(table.text(name)), naturally=True)


def _actions(table: Table) -> tuple[pd.Categorical, np.ndarray | None]:
    """Each row's action, and which were legal. A cell lists those, parted by |, and an empty one allows all."""
    action, legal = ordered(one_spelling(table.text("action"))), None
    if not table.is_blank("legal_actions"):
        lists = table.rows["legal_actions"].array
        parts = (re.split(r"[|;,]", text.strip("[]()")) for text in lists.categories)
        named = [{name.casefold(): name for part in each if (name := part.strip(" '\""))} for each in parts]
        taken = {name.casefold() for name in action.categories}
        untaken = {key: name for names in named for key, name in names.items() if key not in taken}
        action = ordered(action.add_categories(list(untaken.values())))
        masks = [[name.casefold() in names or not names for name in action.categories] for names in named]
        legal = np.array(masks)[lists.codes]
        wrong = ~legal[np.arange(len(legal)), action.codes]
        row = int(wrong.argmax())
        table.refuse(wrong, f"the action {action[row]!r} isn't among its legal_actions, {lists[row]!r}.")
    if len(action.categories) == 1:
        raise InputError(
            f"{table.source}: there is only one action, {action.categories[0]!r}, so nothing can be compared with it."
        )
    refuse_past_limit(table.source, "different actions", len(action.categories), MAX_ACTIONS)
    return action, legal


def _with_rewards_filled(log: Episodes, table: Table, rows: np.ndarray, paid: str) -> Episodes:
    """An empty reward is 0 where that is how the log writes it. A rare one was lost, and takes its action's mean."""
    reward, empty = log.reward.copy(), np.isnan(log.reward)
    if not empty.any():
        return log
    lost = np.zeros(len(log), bool)
    for alike in (log.is_last, ~log.is_last):
        share = empty[alike].mean() if alike.any() else 0
        if RARE < share < 0.5 and (reward[alike] == 0).any():
            cause = f"{paid} is empty in {share:.0%} of such rows and 0 in others, so an empty one may be unknown."
            raise table.error(int(rows[(empty & alike).argmax()]), f"{cause} Fill them in, or drop their episodes.")
        if 0 < share <= RARE:
            stated = pd.Series(reward[alike])
            reward[alike] = stated.fillna(stated.groupby(log.action[alike]).transform("mean")).fillna(stated.mean())
            lost |= empty & alike
    if lost.any():
        log = log.with_note(f"{paid} is empty in {lost.sum():,} of the rows, which were given their action's mean.")
    if (unpaid := empty & ~lost).any():
        log = log.with_note(f"{paid} is empty in {unpaid.sum():,} of the rows, which count as 0.")
    return replace(log, reward=np.nan_to_num(reward))


def _with_totals_paid_once(log: Episodes, paid: str) -> Episodes:
    """A spreadsheet often repeats an episode's result on each of its rows."""
    later = np.flatnonzero(log.step > 0)
    acted_otherwise = later[log.action[later] != log.action[later - 1]]
    if len(acted_otherwise) < MANY_CHANGES or (log.reward[later] != log.reward[later - 1]).any():
        return log
    people = np.zeros(len(later)) if log.player is None else log.player[later]
    if pd.Series(log.reward[later]).groupby(people).nunique().max() == 1:  # each person has a rate of pay
        return log
    note = f"{paid} never changes within an episode, so it was taken as the episode's total, paid once at the end."
    return replace(log, reward=np.where(log.is_last, log.reward, 0.0)).with_note(note)


def _with_features(
    log: Episodes, table: Table, rows: np.ndarray, names: list[str], dates: dict[str, np.ndarray], ignore: Sequence[str]
) -> Episodes:
    earlier = {fold(name): name for name in (*table.rows, *ignore)}
    later = {
        name: earlier[stem]
        for name in names
        if (stem := re.sub(r"^next_|_next$", "", fold(name))) != fold(name) and stem in earlier
    }
    refuse_past_limit(table.source, "features", len(names) - len(later), MAX_FEATURES)
    features, units, unused = {}, {}, [f"{name} (ignored)" for name in ignore]
    for name in (name for name in names if name not in later):
        column, unit = (dates[name], DATE) if name in dates else _feature(table, name)
        if isinstance(column, pd.Categorical) and len(column.categories) > MAX_LABELS:
            unused.append(f"{name} ({len(column.categories):,} labels, and the limit is {MAX_LABELS})")
        elif pd.isna(column).all():
            unused.append(f"{name} (empty)")
        else:
            features[name] = column[rows]
            if unit:
                units[name] = unit
    after = {
        feature: _like(features[feature], (dates[name] if name in dates else _feature(table, name)[0])[rows])
        for name, feature in later.items()
        if feature in features
    }
    unused += [f"{name} (known only afterwards)" for name, feature in later.items() if feature not in features]
    log = log.with_note(f"These columns weren't used: {', '.join(unused)}.") if unused else log
    frame = pd.DataFrame({**features, STEP: log.features[STEP]}, copy=False)
    return replace(log, features=frame, units=units, next_features=pd.DataFrame(after) if after else None)


def _feature(table: Table, name: str) -> tuple[np.ndarray | pd.Categorical, str]:
    """Its values, and their unit."""
    if table.holds_numbers(name):
        return table.numbers(name, allow_empty=True), table.unit(name)
    column = table.rows[name].array
    empty = column.categories[column.categories.str.lower().isin(EMPTY)]
    return ordered(one_spelling(column.remove_categories(empty))), ""


def _like(feature: np.ndarray | pd.Categorical, after: np.ndarray | pd.Categorical) -> np.ndarray | pd.Categorical:
    """A feature's next values, of its own type. One that no decision was made in is empty."""
    if not isinstance(feature, pd.Categorical):
        return np.asarray(pd.to_numeric(pd.Series(after, dtype=object), errors="coerce"), float)
    codes = {label.casefold(): code for code, label in enumerate(feature.categories)}
    after = pd.Categorical(after)
    renumbered = [codes.get(str(label).casefold(), -1) for label in after.categories]
    return pd.Categorical.from_codes(np.append(renumbered, -1).astype(int)[after.codes], feature.categories)
