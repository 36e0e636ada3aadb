"""The table of items in a decision study: a row a case, with its options, the right one and the adviser's help."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tipbench.core.errors import InputError
from tipbench.core.schemas import Schema
from tipbench.core.tables import Table, fold, fold_label
from tipbench.envs.decisions.log import CONTEXT_PREFIX, NO_EXPLANATION

MAX_ITEMS, MAX_OPTIONS, MAX_TEXT, MAX_IMAGE_BYTES = 100_000, 1000, 100_000, 20 * 2**20
MAX_NAME = 255  # bytes in a file's name
MAIN, PRACTICE, ATTENTION = PHASES = ("main", "practice", "attention")
ADVICE, CONFIDENCE, HAND_OVER = RESERVED = ("advice", "confidence", "hand over")  # the help that isn't an explanation
FACT_PREFIX, EXPLANATION_PREFIX, ALT_PREFIX = "fact_", "explanation_", "alt_"
IMAGE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp", ".svg": "svg+xml"}
UNSHOWABLE = (".bmp", ".tif", ".tiff", ".heic", ".avif", ".eps", ".pdf")  # refused, so that no name is shown as text
SCHEMA = Schema(
    ("item", "options", "answer", "advice"),
    ("text", "image", "alt", "confidence", "phase"),
    aliases={"image_alt": "alt", "alt_text": "alt"},
    prefix=CONTEXT_PREFIX,
    others=True,
    max_rows=MAX_ITEMS,
)


@dataclass(frozen=True)
class Image:
    path: Path
    alt: str  # its text alternative, if the table gives one

    @property
    def media_type(self) -> str:
        return f"image/{IMAGE_TYPES[self.path.suffix.lower()]}"


@dataclass(frozen=True)
class Item:
    """Whatever its row leaves blank is left out."""

    id: str
    place: str  # in the table, for messages
    phase: str
    options: tuple[str, ...]
    answer: int  # these two are places among the options
    advice: int | None  # an attention check needs none
    confidence: float | None
    text: str
    image: Image | None
    facts: dict[str, str]
    explanations: dict[str, str | Image]
    contexts: dict[str, float]

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}")

    @property
    def images(self) -> list[Image]:
        return [part for part in (self.image, *self.explanations.values()) if isinstance(part, Image)]


class Items(NamedTuple):
    rows: list[Item]
    unused: list[str]  # the columns that have no meaning here


def read_items(path: Path | str, image_folders: Sequence[Path] = ()) -> Items:
    """Images are looked for in `image_folders`, and then beside the table."""
    table, folders = SCHEMA.read(path), [*image_folders, Path(path).parent]
    ids = table.text("item").tolist()
    table.refuse(table.rows["item"].duplicated(), "an earlier row has the same item id.")
    facts, explained, alts = (_columns_with(table, prefix) for prefix in (FACT_PREFIX, EXPLANATION_PREFIX, ALT_PREFIX))
    for name, column in explained.items():
        if "+" in name or fold(name) in map(fold, (*RESERVED, NO_EXPLANATION)):
            raise InputError(f"{table.source}: {column}: an explanation can't be named {name!r}. Rename the column.")
    alt_of = {fold(name): column for name, column in alts.items()}
    contexts = {name: table.numbers(name, allow_empty=True) for name in table.rows if name.startswith(CONTEXT_PREFIX)}
    confidences, phases = _confidences(table), _phases(table)

    def item_in(row: int, cells: dict[str, str]) -> Item:
        if long := next((name for name, cell in cells.items() if len(cell) > MAX_TEXT), None):
            raise InputError(f"{long} is over the limit of {MAX_TEXT:,} characters.")
        options = _options(cells["options"])
        explanations: dict[str, str | Image] = {}
        for name, column in explained.items():
            if Path(cells[column]).suffix.lower() in (*IMAGE_TYPES, *UNSHOWABLE):
                explanations[name] = _image(cells[column], cells.get(alt_of.get(fold(name), ""), ""), folders)
            elif cells[column]:
                explanations[name] = cells[column]
        return Item(
            id=ids[row],
            place=f"{table.source}, {table.place} {table.rows.index[row]}",
            phase=phases[row],
            options=options,
            answer=_place("answer", cells["answer"], options),
            advice=None if phases[row] == ATTENTION else _place("advice", cells["advice"], options),
            confidence=None if np.isnan(confidences[row]) else float(confidences[row]),
            text=cells.get("text", ""),
            image=_image(cells["image"], cells.get("alt", ""), folders) if cells.get("image") else None,
            facts={name.replace("_", " "): cells[column] for name, column in facts.items() if cells[column]},
            explanations=explanations,
            contexts={name: float(values[row]) for name, values in contexts.items() if not np.isnan(values[row])},
        )

    items = []
    for row, cells in enumerate(table.rows.astype(str).to_dict("records")):
        try:
            items.append(item_in(row, cells))
        except InputError as error:
            raise table.error(row, str(error)) from error
    used = {*SCHEMA.required, *SCHEMA.optional, *facts.values(), *explained.values(), *contexts}
    used |= {alt_of.get(fold(name), "") for name in explained}
    return Items(items, [name for name in table.rows if name not in used])


def _columns_with(table: Table, prefix: str) -> dict[str, str]:
    """By the rest of their names, as they are spelled."""
    columns = [column for column in table.rows if fold(column).startswith(prefix) and fold(column) != prefix]
    folded = [fold(column) for column in columns]
    if twice := next((column for column in columns if folded.count(fold(column)) > 1), None):
        raise InputError(f"{table.source}: the column {twice!r} appears more than once.")
    return {column[len(prefix) :].strip(" _-"): column for column in columns}


def _confidences(table: Table) -> np.ndarray:
    if table.is_blank("confidence"):
        return np.full(len(table.rows), np.nan)
    chances = table.numbers("confidence", allow_empty=True)
    table.refuse((chances < 0) | (chances > 1), "confidence must be a chance from 0 to 1, not a percentage.")
    return chances


def _phases(table: Table) -> list[str]:
    codes = {"": 0} | {name: code for code, name in enumerate(PHASES)}
    return [PHASES[code] for code in table.choices("phase", codes)] if "phase" in table else [MAIN] * len(table.rows)


def _options(cell: str) -> tuple[str, ...]:
    options = tuple(option.strip() for option in cell.split("|"))
    if not 2 <= len(options) <= MAX_OPTIONS or not all(options):
        raise InputError(f"options must be 2 to {MAX_OPTIONS:,} answers with | between them, but is {cell!r:.80}.")
    if len(set(options)) < len(options):
        raise InputError(f"options has {max(options, key=options.count)!r} twice.")
    return options


def _place(column: str, cell: str, options: tuple[str, ...]) -> int:
    if cell in options:
        return options.index(cell)
    if len(alike := [place for place, option in enumerate(options) if _plain(option) == _plain(cell)]) == 1:
        return alike[0]
    raise InputError(
        f"{column} must be one of the options ({'|'.join(options):.200}), but is {repr(cell) if cell else 'empty'}."
    )


def _plain(option: str) -> str:
    """In a column with a blank, pandas writes 1 as 1.0."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", fold_label(option))


def _image(name: str, alt: str, folders: Sequence[Path]) -> Image:
    file = Path(name.replace("\\", "/"))
    if len(name.encode()) > MAX_NAME or file.is_absolute() or ".." in file.parts or "://" in name:
        raise InputError(f"the image {name!r:.200} must be a file in the study's folder, or in a folder inside it.")
    if file.suffix.lower() not in IMAGE_TYPES:
        raise InputError(f"the image {name!r:.200} must end in one of {', '.join(IMAGE_TYPES)}.")
    for path in (folder / file for folder in folders):
        if path.is_file():
            if path.stat().st_size > MAX_IMAGE_BYTES:
                raise InputError(f"the image {name!r} is over the limit of {MAX_IMAGE_BYTES // 2**20} MiB.")
            return Image(path, alt)
    raise InputError(f"the image {name!r:.200} isn't in {folders[0].absolute()}.")
