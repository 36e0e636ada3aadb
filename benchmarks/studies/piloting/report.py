"""A pilot as a result: each arm's forecast, what each plan costs, and how the answer moves with the people."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from tipbench.benchmarks.studies.piloting.forecasts import Pilot
from tipbench.benchmarks.studies.piloting.power import COHORT_SPREAD, TARGET_POWER
from tipbench.benchmarks.studies.piloting.simulator import Simulator
from tipbench.core.report.blocks import Block, Column, Figure, Section, Table
from tipbench.core.report.figures import Colors, add_legend, colors_of, literal, new_figure, panel_grid
from tipbench.core.result import Result

if TYPE_CHECKING:
    import matplotlib.figure

SMALLEST = "players_for_smallest_gain"
SIZES = dict.fromkeys(("players_needed", "fewest_needed", "most_needed", "plain_players_needed", SMALLEST), "Int64")
NEEDED = Column("players_needed", "people needed an arm (plain)", detail="plain_players_needed")


def pilot_result(pilot: Pilot, simulator: Simulator) -> Result:
    study, arms = pilot.study, pd.DataFrame(pilot.arms).astype(SIZES)
    sensitivity, plans = pilot.sensitivity.astype(SIZES), _plans(pilot)
    if "smallest_gain" not in type(study).model_fields:
        arms, sensitivity = arms.drop(columns=SMALLEST), sensitivity.drop(columns=SMALLEST)
    gain = Column("gain", simulator.outcome, simulator.format, interval=("low", "high"))
    power = Column("power", f"power with {study.players:,} (plain)", ".0%", detail="plain_power")
    names = [arm.arm if arm.tip in (None, arm.arm) else f"{arm.arm} ({arm.tip})" for arm in pilot.arms]
    caption = f"Against {pilot.control['arm']}, with {Path(study.population).name} people"
    blocks: list[Block] = [
        Table(arms.assign(arm=names), ["arm", gain, "verdict", NEEDED, power], caption),
        plans_block(pilot, plans),
        *_beyond_any_plan(pilot),
        " ".join(_method(pilot)),
        power_section(
            pilot, pilot.curves, "Power by size; dashed is plain. Dotted lines mark the designed size and 80%."
        ),
    ]
    if sensitivity["people"].nunique() > 1:
        blocks.append(_sensitivity_section(pilot, sensitivity, gain))
    facts = study.model_dump(include={"game", "population", "players", "dropout"})
    return Result(
        "Pilot in simulation",
        blocks,
        subtitle=study.title,
        tables={"arms": arms, "plans": plans, "sensitivity": sensitivity, "power": pilot.curves},
        long_tables=["power"],
        values=facts | {"alpha": pilot.alpha, "trials": pilot.trials, "cost": pilot.cost, "control": pilot.control},
        objects={"arms": pilot.arms, "study": study, "curves": pilot.curves, "sensitivity": pilot.sensitivity},
        notes=pilot.notes,
    )


def plans_of(pilot: Pilot, sizes: dict[str, int]) -> pd.DataFrame:
    """The study as designed, then at each of the `sizes`. Every plan keeps all of the arms."""
    plans = pd.Series({"as designed": pilot.study.players, **sizes}).rename_axis("plan").reset_index(name="players")
    return plans.assign(
        in_all=plans["players"] * len(pilot.study.arms), cost=plans["players"] * pilot.cost / pilot.study.players
    )


def plans_block(pilot: Pilot, plans: pd.DataFrame) -> Table:
    columns = "plan", Column("players", "people an arm"), "in_all", cost_column("cost", pilot)
    return Table(plans, columns, f"Plans, each with {len(pilot.study.arms)} arms")


def power_section(pilot: Pilot, curves: pd.DataFrame, caption: str) -> Section:
    draw = partial(_draw_power, colors=_colors(pilot), players=pilot.study.players)
    return Section("Power", [Figure(curves, draw, caption)], printed=False)


def _plans(pilot: Pilot) -> pd.DataFrame:
    """Each arm's advised size, and the largest that a population needs to find the same verdict."""
    plans, others = plans_of(pilot, {}), pilot.sensitivity.query("kind == 'population'").dropna(subset="players_needed")
    for arm in filter(lambda arm: arm.players_needed, pilot.arms):
        name = f"{TARGET_POWER:.0%} power for {arm.arm}{', to detect harm' * (arm.gain < 0)}"
        alike = others[(others["arm"] == arm.arm) & (others["verdict"] == arm.verdict)]
        sized = {name: (arm.players_needed or 0, arm.cost_needed)}
        if alike["players_needed"].max() > arm.players_needed:
            hardest = alike.loc[alike["players_needed"].idxmax()]
            label = f"{name}, with {hardest['people']} people: the least favourable for whom it {arm.verdict}"
            sized[label] = (int(hardest["players_needed"]), hardest["cost_needed"])
        for label, (players, cost) in sized.items():
            plans.loc[len(plans)] = label, players, players * len(pilot.study.arms), cost
    return plans


def cost_column(name: str, pilot: Pilot) -> Column:
    return Column(name, "cost", partial(_money, currency=pilot.study.pay.currency))


def _money(cost: float, currency: str) -> str:
    return f"{currency}{cost:,.0f}" if cost else "no pay is set"


def _method(pilot: Pilot) -> list[str]:
    study, comparisons = pilot.study, len(pilot.arms)
    corrected = f" (0.05 shared among {comparisons} arms)" if comparisons > 1 else ""
    sets = f"as {pilot.parameter_sets} parameter sets disagree, and " if pilot.parameter_sets > 1 else ""
    return [
        f"Power is the share of {pilot.trials:,} simulated trials in which the arm differs from {study.arms[0].name}, "
        f"two-sided at {pilot.alpha:.3g}{corrected}.",
        f"The true gain varies between trials: {sets}by {COHORT_SPREAD:.0%} of itself, as cohorts are assumed to "
        "differ. Plain figures take the simulated gain as exact, and are too hopeful to plan by.",
        *([] if sets else ["These people have no other parameter sets, so doubt about their model isn't counted."]),
        f"People needed are recruits for {TARGET_POWER:.0%} power, {dropout_of(pilot)}.",
    ]


def dropout_of(pilot: Pilot) -> str:
    return f"if {pilot.study.dropout:.0%} drop out" if pilot.study.dropout else "if nobody drops out"


def _beyond_any_plan(pilot: Pilot) -> Iterator[str]:
    """The least favourable population may be one for which no size would do."""
    others = pilot.sensitivity.query("kind == 'population'")
    for arm in filter(lambda arm: arm.players_needed, pilot.arms):
        if people := others["people"][(others["arm"] == arm.arm) & (others["verdict"] != arm.verdict)].tolist():
            yield f"No plan here would show that {arm.arm} {arm.verdict} if people are like {', '.join(people)}."


def _sensitivity_section(pilot: Pilot, table: pd.DataFrame, gain: Column) -> Section:
    """Each arm with every population, and with the two parameter sets that give its lowest and highest gains."""
    table = table.assign(people=[Path(name).name for name in table["people"]])
    sets = table[table["kind"] == "parameters"].groupby("arm")["gain"]
    shown = table[(table["kind"] == "population") | table.index.isin([*sets.idxmin(), *sets.idxmax()])]
    shown = pd.concat(rows for _, rows in shown.groupby("arm", sort=False))
    columns = "arm", "people", gain, "verdict", NEEDED, cost_column("cost_needed", pilot)
    extremes = ", and the lowest and highest parameter sets" if pilot.parameter_sets else ""
    caption = f"With other people{extremes}. A cost is the whole study's, at that size"
    draw = partial(_draw_sensitivity, colors=_colors(pilot), label=gain.label)
    figure = Figure(table, draw, "Each arm's gain. The intervals show only the simulation's own noise.")
    return Section("How the answer moves", [Table(shown, columns, caption), figure])


def _colors(pilot: Pilot) -> Colors:
    """As in the analysis, where the control has the first."""
    return dict(list(colors_of([arm.name for arm in pilot.study.arms]).items())[1:])


def _draw_power(curves: pd.DataFrame, colors: Colors, players: int) -> "matplotlib.figure.Figure":
    from matplotlib.ticker import NullFormatter, PercentFormatter, StrMethodFormatter

    figure, panel = new_figure()
    for arm, curve in curves.groupby("arm"):
        panel.plot(curve["players"], curve["power"], color=colors[arm])
        if "plain_power" in curve:
            panel.plot(curve["players"], curve["plain_power"], "--", color=colors[arm], linewidth=1)
    panel.axhline(TARGET_POWER, color="grey", linestyle=":")
    panel.axvline(players, color="grey", linestyle=":")
    panel.set(xscale="log", xlabel="people recruited to each arm", ylabel="power", ylim=(0, 1.02))
    panel.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_formatter=NullFormatter())
    panel.locator_params(axis="x", subs=(1, 2, 5))
    panel.yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, colors)
    return figure


def _draw_sensitivity(table: pd.DataFrame, colors: Colors, label: str) -> "matplotlib.figure.Figure":
    figure, axes = panel_grid(len(colors), sharex=True, sharey=True)
    for panel, (arm, rows) in zip(axes, table.groupby("arm", sort=False), strict=True):
        reach = rows["high"] - rows["gain"]
        panel.errorbar(rows["gain"], range(len(rows)), xerr=reach, fmt="o", color=colors[arm], ms=4)
        panel.axvline(0, color="grey", linewidth=0.8)
        panel.set_yticks(range(len(rows)), [literal(name) for name in rows["people"]])
        panel.set(ylim=(len(rows) - 0.5, -0.5), xlabel=label)
        panel.set_title(literal(arm), loc="left", fontsize="medium")
    figure.set_figheight(figure.get_figheight() * max(1, len(rows) / 12))
    return figure
