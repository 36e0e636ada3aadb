import json
import pickle
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tipbench import InputError, Result
from tipbench.core.report.blocks import Column, Figure, Section, Table, p_value
from tipbench.core.report.figures import add_legend, colors_of, interval_plot, new_figure
from tipbench.core.report.images import images_of
from tipbench.core.report.phone import fit_to_phone
from tipbench.core.report.text import as_latex, as_markdown

ARMS = pd.DataFrame(
    {"arm": ["<b>[red]&", "=x_1"], "gain": [-0.0001, 1234.5], "people": [20, 1200], "p": [1e-9, np.nan]}
)
ARMS = ARMS.assign(p=[1e-9, np.nan], gain_low=[-0.5, np.nan], gain_high=[0.5, np.nan], best=[False, True])
COLUMNS = ["arm", Column("gain", "gain (95%)", ".2f", interval=True, best="best"), "people", Column("p", "p", p_value)]


def draw(data):
    figure, axes = new_figure(size=(2, 2))
    axes.plot(data["people"], data["gain"])
    return figure


RESULT = Result(
    "A study",
    [
        Table(ARMS, COLUMNS, "Arms"),
        Section("More", ["On the page.", Figure(ARMS, draw, "Gain, by n.")], folded=True),
    ],
    tables={"arms": ARMS, "people": ARMS},
    long_tables=["people"],
    values={"alpha": np.float64(0.05)},
    objects={"population": object},
    notes=["Take care."],
)


def test_every_rendering_shows_the_same_numbers_and_keeps_text_as_text():
    assert [list(map(str, row)) for row in RESULT.blocks[0].cells()] == [
        ["<b>[red]&", "0.00 (-0.50 to 0.50)", "20", "< 0.001"],
        ["=x_1", "1,234.50", "1,200", "–"],
    ]
    assert "<b>[red]&" in repr(RESULT) and "Take care." in repr(RESULT) and "On the page" not in repr(RESULT)
    for html in (RESULT.to_html(), RESULT._repr_html_()):
        assert "&lt;b&gt;[red]&amp;" in html and "<b>" not in html and html.count("<img") == 1
    assert r"=x\_1 & \textbf{1,234.50} &  & 1,200 & -- \\" in RESULT.to_latex()
    assert r"\<b\>\[red\]\&" in RESULT.to_markdown()


def test_its_parts_are_attributes_and_its_json_is_strict():
    copy = pickle.loads(pickle.dumps(RESULT))
    assert copy.arms.equals(ARMS) and (copy.alpha, copy.population) == (0.05, object) and "arms" in dir(copy)
    with pytest.raises(AttributeError, match="alpha, arms, people, population"):
        _ = copy.arm
    found = json.loads(json.dumps(RESULT.to_json(), allow_nan=False))
    assert found.keys() == {"arms", "alpha", "notes", "report", "written"} and found["arms"][1]["p"] is None


def test_saving_writes_each_figure_with_its_data_and_replaces_only_its_own_files(tmp_path):
    assert RESULT.save(tmp_path).report == tmp_path / "report.html"
    stem = tmp_path / "figures/01-gain"
    pdf = stem.with_suffix(".pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf
    assert ElementTree.parse(stem.with_suffix(".svg")).getroot().tag.endswith("svg")
    assert pd.read_csv(stem.with_suffix(".csv"))["gain"].tolist() == ARMS["gain"].tolist()
    with pytest.raises(InputError, match="already holds files"):
        RESULT.save(tmp_path)
    for source in (stem.with_suffix(".csv"), tmp_path / "arms.csv"):
        with pytest.raises(InputError, match="would replace the input"):
            RESULT.save(tmp_path, overwrite=True, inputs=[source])
    (tmp_path / "figures/02-mine.csv").touch()
    Result("Empty").save(tmp_path, overwrite=True)
    assert [path.name for path in (tmp_path / "figures").iterdir()] == ["02-mine.csv"]


@pytest.mark.parametrize("draw", [draw, partial(interval_plot, labels={"gain": "gain"})], ids=["a user's", "ours"])
def test_a_kept_image_is_that_of_the_same_plot_and_no_other(tmp_path, monkeypatch, draw):
    def images(data):
        return images_of(Figure(data, draw, "Gain."))

    other, warm = images(ARMS.assign(gain=[3, 1])), [images(ARMS), images(ARMS)]
    monkeypatch.setenv("TIPBENCH_CACHE", str(tmp_path))
    assert images(ARMS) == warm[0] == warm[1] and other["pdf"] != warm[0]["pdf"]
    assert images_of(Figure(ARMS, partial(interval_plot, labels={"gain": "saving"}), "Gain.")) != warm[0]


def draw_wide(data):
    table = data.assign(people_low=0, people_high=9).set_axis(
        ["a name that is much too long for a phone's axis", "Ωμέγα"]
    )
    figure = interval_plot(table, {"gain": "the gain", "people": "people"})
    add_legend(figure, colors_of([f"the arm numbered {number}" for number in range(6)]))
    return figure


def test_on_a_phone_a_wide_figure_has_all_its_text_in_view_and_ten_pixels_high():
    figure = draw_wide(ARMS)
    fit_to_phone(figure)
    figure.draw_without_rendering()
    upper, lower = figure.axes
    assert upper.get_tightbbox().y0 > lower.get_tightbbox().y1 and lower.get_position().width > 0.5
    assert " ".join(lower.get_yticklabels()[0].get_text().split()).endswith("too long for a phone's axis")
    box, texts = figure.get_tightbbox(), [*figure.legends[0].texts, *lower.get_yticklabels()]
    assert 0 <= box.x0 < box.x1 <= figure.get_figwidth() and len(texts) == 8
    assert min(text.get_fontsize() for text in texts) / 72 * 366 / figure.get_figwidth() >= 10


def test_only_a_wide_figure_is_drawn_again_for_phones_and_not_saved(tmp_path):
    Result("", [Figure(ARMS, draw_wide, "Wide."), Figure(ARMS, draw, "Narrow.")]).save(tmp_path)
    assert (tmp_path / "report.html").read_text().count("<source ") == 1
    assert {path.suffix for path in (tmp_path / "figures").iterdir()} == {".pdf", ".svg", ".csv"}
    assert (tmp_path / "figures/01-wide.pdf").read_bytes().count(b"/FontFile2") == 2  # Greek isn't in the Latin font


@given(st.text("ab1 \n|*_`[]()<>&;#~\\!$", min_size=1))
def test_markdown_shows_any_name_as_it_is(name):
    text = as_markdown([Table(pd.DataFrame({"a": [name], "b": ["z"]}), caption="T")])
    cell, last = [token for token in MarkdownIt("commonmark").enable("table").parse(text) if token.type == "inline"][
        -2:
    ]
    assert {child.type for child in cell.children} <= {"text"} and last.content == "z"
    assert "".join(child.content for child in cell.children) == " ".join(name.split())


def test_latex_is_escaped():
    data = pd.DataFrame({"95%": [r"[my_x] & \input{a} #$~^"], "b": [-1.0], "note": ["-2 to 0, top-1"]})
    text = as_latex([Table(data, ["95%", Column("b", format=".1f", detail="note")], "2 × 3")])
    assert r"\caption{2 $\times$ 3}" in text and r"95\% & \multicolumn{2}{c}{b} \\" in text
    name = r"{[}my\_x] \& \textbackslash{}input\{a\} \#\$\textasciitilde{}\textasciicircum{}"
    assert rf"{name} & $-$1.0 & ($-$2 to 0, top-1) \\" in text
