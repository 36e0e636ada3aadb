"""Self-contained HTML pages, put together from blocks. Text is always escaped; only a block is taken as HTML."""

import base64
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from markupsafe import Markup

from tipbench.benchmarks.reporting.figure_files import Plot, render, save_figures
from tipbench.core.files import write_text
from tipbench.core.report.figures import COLORS, literal, new_figure  # noqa: F401
from tipbench.core.report.page import TEMPLATES

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

PHONE_CHARACTERS = 44


class Illustrated(Markup):
    """A block that holds plots."""

    plots: Sequence[Plot] = ()


def write_page(path: Path | str, title: str, blocks: Iterable[Markup], subtitle: str = "") -> None:
    """Write the page, and its plots in `figures/` beside it."""
    blocks = list(blocks)
    plots = _plots_in(blocks)
    if plots:
        blocks.append(paragraph("The figures folder beside this page has each plot as PDF and SVG, with its data."))
    write_text(
        path, TEMPLATES.get_template("page.html").render(title=title, subtitle=subtitle, links={}, blocks=blocks)
    )
    save_figures(plots, Path(path).parent)


def heading(text: str, level: int = 2) -> Markup:
    return Markup("<h{0}>{1}</h{0}>").format(level, text)


def paragraph(text: str) -> Markup:
    return Markup("<p>{}</p>").format(text)


def note(text: str) -> Markup:
    """A caveat that the reader shouldn't miss."""
    return Markup('<p class="note">{}</p>').format(text)


def bullets(items: Iterable[str]) -> Markup:
    return Markup("<ul>{}</ul>").format(Markup().join(Markup("<li>{}</li>").format(item) for item in items))


def code(text: str) -> Markup:
    return Markup("<pre>{}</pre>").format(text)


def badge(text: str, tone: str = "") -> Markup:
    """A small label, also for a table's cell. The tone is "good", "bad" or plain."""
    return Markup('<span class="badge {}">{}</span>').format(tone, text)


def folded(summary: str, blocks: Iterable[Markup]) -> Markup:
    """Blocks that show once the reader opens them."""
    blocks = list(blocks)
    block = Illustrated("<details><summary>{}</summary>{}</details>").format(summary, Markup().join(blocks))
    block.plots = _plots_in(blocks)
    return block


def table(columns: Sequence[str], rows: Iterable[Sequence[object]], caption: str = "") -> Markup:
    """Cells are shown as they are, so format numbers first. On a phone, a wide table shows each row as a card."""
    rows = list(rows)
    words = [set(" ".join(map(_text, cells)).split()) for cells in zip(columns, *rows, strict=False)]
    is_wide = sum(max(map(len, column), default=0) + 2 for column in words) > PHONE_CHARACTERS + 2
    page = TEMPLATES.get_template("table.html")
    return Markup(page.render(columns=columns, rows=rows, caption=caption, is_wide=is_wide))


def plot(figure: "Figure", caption: str, data: "pd.DataFrame | None" = None) -> Markup:
    """`data` is saved with the figure. By default it is read from what was drawn."""
    from tipbench.benchmarks.reporting.figure_data import figure_data

    return drawn(Plot(caption, render(figure), figure_data(figure) if data is None else data))


def drawn(made: Plot) -> Markup:
    html = '<figure><img src="data:image/png;base64,{0}" alt="{1}"><figcaption>{1}</figcaption></figure>'
    block = Illustrated(html).format(base64.b64encode(made.images["png"]).decode(), made.caption)
    block.plots = [made]
    return block


def _plots_in(blocks: Iterable[Markup]) -> list[Plot]:
    return [one for block in blocks for one in getattr(block, "plots", ())]


def _text(cell: object) -> str:
    return cell.striptags() if isinstance(cell, Markup) else str(cell)
