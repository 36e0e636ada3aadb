"""Rearranging any figure for a phone, where a wide one would shrink until its text couldn't be read."""

import textwrap
from collections.abc import Collection
from typing import Any

WIDTH = 4.2  # inches, at which 9-point text is 11 pixels high on a screen of 390
WIDEST = 4.6  # a figure up to this needs no rearranging
LINE, CHARACTERS = 0.19, 54  # a line of text's height, and how much of one fits
TITLE_CHARACTERS, LABEL_CHARACTERS = 36, 20


def legend_columns(labels: Collection[str], width: float = WIDTH) -> int:
    return max(1, int(CHARACTERS * width / WIDTH) // (max(map(len, labels), default=0) + 8))


def fit_to_phone(figure: Any) -> None:
    """Stack the panels, wrap the long labels, and put the legends where they take no width."""
    panels = [axes for axes in figure.axes if axes.get_subplotspec()]  # a colour bar has none
    rows, columns = panels[0].get_subplotspec().get_gridspec().get_geometry()
    height = figure.get_figheight() * len(panels) / rows * (0.85 if columns > 1 else 1)
    if len(panels) > 1:
        _stack(figure, panels, columns)
        height += 2 * LINE * (rows - 1)
    for panel in panels:
        height += _wrap_labels(panel)
        if legend := panel.get_legend():
            height += _redo_legend(legend, panel, loc="upper center", bbox_to_anchor=(0.45, 0), borderaxespad=4)
    for legend in list(figure.legends):
        height += _redo_legend(legend, figure, loc="outside upper center")
    figure.set_size_inches(WIDTH, height)


def _stack(figure: Any, panels: list[Any], columns: int) -> None:
    """Each panel gets the labels that it shared with its row and its column."""
    grid = figure.add_gridspec(len(panels), 1)
    for place, panel in enumerate(panels):
        column = panels[place % columns :: columns]
        panel.set_ylabel(panel.get_ylabel() or panels[place - place % columns].get_ylabel())
        panel.set_xlabel(panel.get_xlabel() or column[-1].get_xlabel())
        panel.set_title(panel.get_title() or column[0].get_title(), fontsize="medium")
        panel.tick_params(labelleft=True, labelbottom=True)
        panel.set_subplotspec(grid[place])


def _wrap_labels(panel: Any) -> float:
    """Returns the further height that this takes."""
    for side in ("left", "center"):
        panel.set_title(textwrap.fill(panel.get_title(side), TITLE_CHARACTERS), loc=side, fontsize="medium")
    panel.set_xlabel(textwrap.fill(panel.get_xlabel(), TITLE_CHARACTERS))
    labels = [label.get_text() for label in panel.get_yticklabels()]
    if max(map(len, labels), default=0) <= LABEL_CHARACTERS:
        return 0
    wrapped = [textwrap.wrap(label, LABEL_CHARACTERS) for label in labels]
    panel.set_yticks(panel.get_yticks(), list(map("\n".join, wrapped)))
    return len(labels) * LINE * (max(map(len, wrapped)) - 1.5)


def _redo_legend(legend: Any, owner: Any, **place: Any) -> float:
    """Returns its height."""
    labels = [text.get_text() for text in legend.texts]
    columns = legend_columns(labels)
    legend.remove()
    wrapped = [textwrap.fill(label, CHARACTERS - 8) for label in labels]
    owner.legend(legend.legend_handles, wrapped, ncols=columns, frameon=False, fontsize=9, **place)
    return LINE * len(labels) / columns
