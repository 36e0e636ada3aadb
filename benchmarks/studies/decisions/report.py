"""The tables, sentences and plots of a decision log's analysis."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tipbench.benchmarks.studies.analysis_report import (
    analysis_result,
    arm_colors,
    cost_column,
    curves_figure,
    effects_block,
)
from tipbench.benchmarks.studies.comparison import NEW_ITEMS, Analysis
from tipbench.benchmarks.studies.decisions.analysis import analyze_decisions
from tipbench.benchmarks.studies.decisions.rates import LABELS
from tipbench.benchmarks.studies.decisions.team import ADVISED_TRIALS, BY_CHANCE, WITHIN
from tipbench.benchmarks.studies.statuses import STATUS_COLUMN
from tipbench.core.report.blocks import Block, Column, Figure, Lead, Section, Table, listed, p_value, with_interval
from tipbench.core.report.figures import COLORS, add_legend, colors_of, literal, new_figure
from tipbench.core.report.phone import WIDEST
from tipbench.core.result import Result
from tipbench.envs.public_studies import study_of

if TYPE_CHECKING:
    import matplotlib.figure

    from tipbench.benchmarks.studies.decisions.design import DecisionStudy

ACCURACY, RELIANCE = ("alone", "accuracy", "adviser"), ("reliance", "over_reliance", "under_reliance")
ACCURACIES = (
    "Accuracy is the share of right answers. Final is that of the answers that counted. Alone is that of people with "
    "no help: their first answers, or else their unhelped trials. Adviser is that of the advice itself, shown or not."
)
DEFINITIONS = (
    "A trial is advised if the person answered after seeing the advice. "
    "Reliance is the share of those that ended on the advised answer. Over-reliance is that share when the "
    "advice was wrong, and under-reliance is the share of right advice turned down."
)
SWITCHING = " Switching is reliance among those who first disagreed."
INTERVALS = "Intervals are 95%, with people as the sample and these items as fixed."
SECOND_INTERVAL = " Those for new items take the items as a sample too."
METHOD = "Rates pool the trials. They are compared by t-tests clustered by person, with Bonferroni's correction."
TEAM = (
    "The team is the person with their condition's help. It beat both if both intervals lie above 0. They aren't "
    "corrected for the number of conditions."
)
IF_RANDOMISED = "These are effects only if chance decided who was in each condition."
POOLED = (
    "These pool the advised trials of all conditions, so a difference may come from who got each explanation, and when."
)
WEIGHTING = {
    BY_CHANCE: "Trials left to chance have a propensity under 1, and are weighted by its inverse.",
    WITHIN: "Within people, each is compared with themselves.",
}


def decisions_result(
    log: pd.DataFrame, control: str | None, study: "DecisionStudy | None", credits: Sequence[str] = ()
) -> Result:
    public = study_of(log)
    is_from_play = STATUS_COLUMN in log and "propensity" in log  # which assigns arms at random
    randomised = bool(study or is_from_play or (public and public.randomised))
    analysis = analyze_decisions(log, control, study, randomised)
    tables = analysis.tables
    intervals = INTERVALS + SECOND_INTERVAL * ("item" in log)
    definitions = [DEFINITIONS + SWITCHING * ("switching" in tables["arms"])] * int(_gave_advice(analysis))
    analysis.notes[:0] = [ACCURACIES, *definitions, intervals, *log.attrs.get("notes", ())]
    if public:
        tables["conditions"] = pd.DataFrame(public.conditions.items(), columns=["condition", "description"])
        analysis.notes.extend(public.cautions)
    analysis.notes.extend([public.acknowledgement] if public else credits)
    method = METHOD if randomised else f"{METHOD} {IF_RANDOMISED}"
    sections = [*_more_effects(analysis), *_team(tables["team"]), *_shown(tables.get("shown"))]
    if "explanations" in tables:
        sections.append(Section("By explanation", [*_rate_tables(tables["explanations"], "explanation"), POOLED]))
    result = analysis_result(analysis, [*sections, *_plots(analysis)], list(_summary(analysis)), method)
    return replace(result, values={**result.values, "randomised": randomised})


def _gave_advice(analysis: Analysis) -> bool:
    return bool((analysis.tables["arms"].advised > 0).any())


def _summary(analysis: Analysis) -> Iterator[Block]:
    arms, tables = analysis.tables["arms"], analysis.tables
    if len(tables["team"]):
        yield Lead(_team_verdict(_named(tables["team"])))
    if "conditions" in tables:
        yield Table(tables["conditions"], caption="The conditions")
    counts = list(arms.filter(["players", "completed", "playing", "dropped_out", "failed_a_check"]))
    if counts:
        yield Table(arms, [Column("arm", "condition"), *counts, *cost_column(arms)], "Who took part")
    yield from _rate_tables(pd.concat([arms, tables["overall"]]) if len(arms) > 1 else arms, "condition")
    if (arms.advised < 1).any() or arms.unanswered.any() or "seconds" in arms:
        shares = [Column(name, format=".1%") for name in ("advised", "handed_over")]
        times = [Column(name, "median seconds", ".1f") for name in arms.filter(["seconds"])]
        columns = [Column("arm", "condition"), *shares, Column("unanswered", format=".0f"), *times]
        yield Table(arms, columns, "The help given")


def _more_effects(analysis: Analysis) -> Iterator[Section]:
    if (effects := analysis.tables.get("help_effects")) is not None:
        table = effects_block(replace(analysis, control=effects.against.iloc[0], tables={"effects": effects}))
        yield Section("Between kinds of help", [table])
    if (cases := analysis.tables.get("sensitivity")) is not None:
        gain = Column("gain", "gain (95% interval)", interval=("low", "high"))
        caption = f"Gains in accuracy over {analysis.control}, had other people or trials been counted"
        table = Table(cases, ["counting", "arm", gain, Column("p_corrected", "p", p_value)], caption)
        caveat = "The arm may affect who stays or attends, so these check the result above, and don't replace it."
        yield Section("Sensitivity", [table, caveat])


def _team(team: pd.DataFrame) -> Iterator[Section]:
    if team.empty:
        return
    team = _named(team)
    columns: list[Column | str] = [Column("name", "condition"), Column("accuracy", "team"), "alone", "adviser"]
    columns += [Column("over_alone", "over the person", interval=True)]
    columns += [Column("over_adviser", "over the adviser", interval=True), "beat_both"]
    sources = team.alone_from[team.alone_from != ""].unique()
    source = f"The person alone is taken from the {' or '.join(sources)}." if len(sources) else ""
    table = Table(team, columns, "The team's accuracy, beside each member's", caveat=f"{source} {INTERVALS}".strip())
    yield Section("Did the team beat both?", [table, f"{TEAM} {source}".strip()])


def _named(team: pd.DataFrame) -> pd.DataFrame:
    return team.assign(name=np.where(team.trials == ADVISED_TRIALS, team.arm + " (when advised)", team.arm))


def _team_verdict(team: pd.DataFrame) -> str:
    def where(rows: pd.Series) -> str:
        return "" if len(team) == 1 else " in every condition" if rows.all() else f" in {listed(team.name[rows])}"

    both = team.beat_both == "yes"
    findings = {
        "The team beat both the person alone and the adviser alone": both,
        "The team beat the person alone": (team.over_alone_low > 0) & ~both,
        "The team beat the adviser alone": (team.over_adviser_low > 0) & ~both,
        "The person alone beat the team": team.over_alone_high < 0,
        "The adviser alone beat the team": team.over_adviser_high < 0,
    }
    sentences = [f"{finding}{where(rows)}." for finding, rows in findings.items() if rows.any()]
    if team.alone.isna().all():
        sentences.append("The log has no first answers or unaided trials, so it can't say how people do alone.")
    elif not both.any():
        verb = "didn't beat" if (team.beat_both == "no").all() else "wasn't shown to beat"
        sentences.append(f"The team {verb} both.")
    return " ".join(sentences)


def _shown(shown: pd.DataFrame | None) -> Iterator[Section]:
    if shown is None:
        return
    gain = [Column("gain", "gain (95% interval)", interval=("low", "high"))]
    gain += [Column("gain", "for new items", interval=NEW_ITEMS)] * (NEW_ITEMS[0] in shown)
    columns: list[Column | str] = [
        "comparison",
        "people",
        "shown",
        "withheld",
        *gain,
        Column("p", "p", p_value),
        "randomised",
    ]
    caveat = "Only a randomised gain is an effect."
    table = Table(shown, columns, "Accuracy with the advice shown, and with it withheld", caveat=caveat)
    sentences = []
    for row in shown.itertuples():
        found = with_interval(row.gain, row.low, row.high, ".3f")
        over = f"over the {row.trials:,} " if row.comparison == BY_CHANCE else ""
        sentences.append(
            f"The effect of showing the advice on accuracy was {found}, {over}{row.comparison}."
            if row.randomised
            else f"Accuracy differed by {found}, {row.comparison}. That isn't known to be an effect: nothing in the "
            "log shows that chance decided who saw the advice, or when. Trials that a person or a selector picked for "
            "advice may be harder or easier than the rest."
        )
    sentences += [text for name, text in WEIGHTING.items() if name in set(shown.comparison)]
    yield Section("Shown against withheld", [table, " ".join(sentences)])


def _plots(analysis: Analysis) -> Iterator[Section]:
    tables, colors = analysis.tables, arm_colors(analysis)
    arms, caption = tables["arms"], "By condition, with 95% intervals."
    yield Section("Accuracy", [Figure(arms, partial(_rates, names=ACCURACY), caption)], printed=False)
    if not _gave_advice(analysis):
        return
    arms = arms[arms.advised > 0]
    reliance = [Figure(arms, partial(_rates, names=RELIANCE), caption)]
    if "explanations" in tables:
        caption = (
            "By explanation. One that informs lowers over- and under-reliance together. One that only persuades trades "
            "one for the other."
        )
        reliance.append(Figure(tables["explanations"], partial(_rates, names=RELIANCE), caption))
    yield Section("Reliance", reliance, printed=False)
    measure = "switching" if "switching" in arms else "reliance"
    if len(tables["curves"]) and len(colors) <= len(COLORS):
        caption = "The mean of people's own rates in each stretch of trials, with 95% intervals."
        drawn = {arm: color for arm, color in colors.items() if arm in set(tables["curves"].arm)}
        figure = curves_figure(tables["curves"], "trial", LABELS[measure], drawn, caption, is_share=True)
        yield Section("With experience", [figure], printed=False)
    caption = "Each person's own rate in a condition. With few trials each, some of this spread is chance."
    figure = Figure(tables["players"][[measure]].dropna(), partial(_histogram, measure=measure), caption)
    yield Section("How people differ", [figure], printed=False)


def _rate_tables(rates: pd.DataFrame, key: str) -> Iterator[Table]:
    def columns(*names: str) -> list[Column]:
        labels = {name: "final" if name == "accuracy" else name.replace("_", "-") for name in rates.filter(names)}
        return [Column(name, label, interval=name != "adviser") for name, label in labels.items()]

    group, counts = Column(rates.columns[0], key), [Column(name, format=".0f") for name in ("people", "trials")]
    yield Table(rates, [group, *counts, *columns(*ACCURACY)], f"Accuracy, by {key}", caveat=INTERVALS)
    if len(advised := rates.dropna(subset="reliance")):
        yield Table(advised, [group, *columns(*RELIANCE, "switching")], f"Reliance, by {key}", caveat=INTERVALS)


def _rates(table: pd.DataFrame, names: Sequence[str]) -> "matplotlib.figure.Figure":
    """A line for each rate of each row, all on one scale."""
    names, places = [name for name in names if name in table], np.arange(len(table))
    colors = colors_of([LABELS[name] for name in names])
    figure, panel = new_figure(size=(WIDEST, min(0.9 + 0.45 * len(table), 40)))
    for number, (name, color) in enumerate(zip(names, colors.values(), strict=True)):
        rows = places + 0.22 * (number - (len(names) - 1) / 2)
        panel.hlines(rows, table[f"{name}_low"], table[f"{name}_high"], color=color, linewidth=2)
        panel.plot(table[name], rows, "o", color=color, markersize=4)
    panel.set_yticks(places, [literal(fill(name, 20)) for name in table.iloc[:, 0]])
    panel.set_ylim(len(table) - 0.5, -0.5)
    panel.locator_params(axis="x", nbins=5)
    panel.grid(visible=False, axis="y")
    add_legend(figure, colors)
    return figure


def _histogram(people: pd.DataFrame, measure: str) -> "matplotlib.figure.Figure":
    figure, panel = new_figure()
    panel.hist(people[measure], np.linspace(-0.05, 1.05, 12), rwidth=0.92)
    panel.set(xlabel=LABELS[measure], ylabel="people")
    panel.locator_params(axis="y", integer=True)
    return figure
