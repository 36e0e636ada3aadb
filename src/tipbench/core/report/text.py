"""Blocks as text: for a terminal, and tables as Markdown or LaTeX. Users' text is never read as markup."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from tipbench.core.report.blocks import Block, Bullets, Cell, Lead, Section, Table

if TYPE_CHECKING:
    from rich.console import Console

PIPE_WIDTH = 200  # of a table, where there is no terminal to fit
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a row's end, these two would be read as its options
    "*": "{*}",
    "×": r"$\times$",
    "−": "$-$",
    "–": "--",
}


def print_blocks(blocks: Iterable[Block], console: "Console | None" = None) -> None:
    """All but the figures, and the sections that are only for a page."""
    from rich import box, table
    from rich.console import Console
    from rich.text import Text

    console = console or Console()
    if not console.is_terminal:
        console.width = PIPE_WIDTH
    for block in blocks:
        match block:
            case Table():
                headings = [table.Column(Text(name), overflow="fold") for name in block.headings]
                grid = table.Table(*headings, box=box.SIMPLE_HEAD)
                for row in block.cells():
                    grid.add_row(*(Text(str(cell)) for cell in row))
                if block.title:
                    console.print(Text(block.title, "bold"), soft_wrap=True)
                console.print(grid)
            case Section(folded=False, printed=True):
                console.print(Text(f"\n{block.title}".rstrip(), "bold underline"), soft_wrap=True)
                print_blocks(block.blocks, console)
            case Bullets():
                print_blocks((f"- {item}" for item in block), console)
            case str() if block:
                console.print(Text(block, "bold" if isinstance(block, Lead) else ""), soft_wrap=True)


def as_markdown(tables: Iterable[Table]) -> str:
    def escape(text: object) -> str:
        return re.sub(r"([\\`*_\[\]<>|~&$#!@])", r"\\\1", " ".join(str(text).split()))

    parts = []
    for table in tables:
        rows: list[Sequence[object]] = [table.headings, ["---"] * len(table.headings), *table.cells()]
        lines = [f"| {' | '.join(map(escape, row))} |" for row in rows]
        parts.append("\n".join([*([f"**{escape(_caption(table))}**", ""] if table.title else []), *lines]) + "\n")
    return "\n".join(parts)


def as_latex(tables: Iterable[Table]) -> str:
    """Each table has a label made from its caption. Numbers line up on their decimal points, and the best is bold."""
    parts, labels = ["% Needs \\usepackage{adjustbox,booktabs}\n"], Counter[str]()
    for table in tables:
        caption, rows = _caption(table), table.cells()
        label = "-".join(re.findall("[a-z0-9]+", re.split(r" \(|[,.] ", caption.lower())[0])) or "table"
        labels[label] += 1
        label += f"-{labels[label]}" * (labels[label] > 1)
        if any(cell.is_best for row in rows for cell in row):
            caption = f"{caption.removesuffix('.')}. Bold marks the best of the ranked algorithms."
        columns = [_latex_column(heading, [row[at] for row in rows]) for at, heading in enumerate(table.headings)]
        layouts, cells = zip(*columns, strict=True)
        header, *body = (" & ".join(row) + r" \\" for row in zip(*cells, strict=True))
        lines = [r"\begin{table}", r"\centering", rf"\caption{{{_latex(caption)}}}", rf"\label{{tab:{label}}}"]
        lines += [r"\smallskip", r"\renewcommand{\bfdefault}{b}% bold digits as wide as plain ones"]
        lines += [r"\begin{adjustbox}{max width=\linewidth}", rf"\begin{{tabular}}{{{''.join(layouts)}}}"]
        lines += [r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
        parts.append("\n".join([*lines, r"\end{tabular}", r"\end{adjustbox}", r"\end{table}"]) + "\n")
    return "\n".join(parts)


def _caption(table: Table) -> str:
    return f"{table.title.removesuffix('.')}. {table.caveat}" if table.caveat else table.title


def _latex_column(heading: str, cells: Sequence[Cell]) -> tuple[str, list[str]]:
    """Its alignment and its cells, from the heading down. What follows a number gets a column of its own."""
    if not all(cell.is_number for cell in cells):
        return "l", [_latex(heading), *(_latex(str(cell)) for cell in cells)]
    numbers = [rf"\textbf{{{_latex(cell.text)}}}" if cell.is_best else _latex(cell.text) for cell in cells]
    if not any(cell.detail for cell in cells):
        return "r", [_latex(heading), *numbers]
    pairs = [f"{number} & {_latex(cell.detail)}" for number, cell in zip(numbers, cells, strict=True)]
    return r"r@{\ }l", [rf"\multicolumn{{2}}{{c}}{{{_latex(heading)}}}", *pairs]


def _latex(text: str) -> str:
    escaped = " ".join(text.split()).translate(str.maketrans(_LATEX))
    return re.sub(r"(?<![^ (])-(?=\d)", "$-$", escaped)
