"""A decision study's pilot as a result. It leads with the size for the smallest gain, and then gives the forecast."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tipbench.benchmarks.studies.decisions.simulator import DecisionSimulator, StudyPeople
from tipbench.benchmarks.studies.decisions.sizing import Sizing
from tipbench.benchmarks.studies.piloting.forecasts import TOO_SMALL, UNSURE, Forecast, Pilot
from tipbench.benchmarks.studies.piloting.power import MOST_PLAYERS, TARGET_POWER
from tipbench.benchmarks.studies.piloting.report import (
    SIZES,
    cost_column,
    dropout_of,
    pilot_result,
    plans_block,
    plans_of,
    power_section,
)
from tipbench.core.report.blocks import Block, Column, Section, Table, count_of, number
from tipbench.core.result import Result
from tipbench.core.statistics import t_margin
from tipbench.envs.decisions.items import ADVICE, HAND_OVER
from tipbench.synthetic_humans.decisions.forecast import GUESSED, share_on
from tipbench.synthetic_humans.decisions.literature import literature

PEOPLE = Column("players_for_smallest_gain", "people an arm")


def decision_pilot_result(pilot: Pilot, simulator: DecisionSimulator) -> Result:
    sizing, study = Sizing(pilot, simulator.simulated), simulator.study
    arms = [_with_doubt(arm, sizing, place) for place, arm in enumerate(pilot.arms, start=1)]
    sensitivity = pd.DataFrame(arms).assign(kind="population", people=study.population)[list(pilot.sensitivity)]
    notes = [*_notes(sizing.simulated, pilot.control["mean"], sizing.gain), *pilot.notes, *study.notes]
    pilot = replace(pilot, arms=arms, sensitivity=sensitivity, notes=notes)
    comparisons, trade_off, adaptive = sizing.comparisons(), sizing.trade_off(), sizing.adaptive()
    plans = plans_of(pilot, _plans(sizing, comparisons))
    tables = {"comparisons": comparisons, "trade_off": trade_off, "plans": plans}
    tables |= {"adaptive": adaptive} if len(adaptive) else {}

    gain = f"a gain of {sizing.gain:g}"
    power = Column("power_for_smallest_gain", f"power with {study.players:,}", ".0%")
    blocks: list[Block] = [
        _headline(sizing, comparisons, plans),
        Table(comparisons, ["arm", "against", PEOPLE, power], f"For {TARGET_POWER:.0%} power at {gain}"),
        plans_block(pilot, plans),
        Table(
            trade_off,
            [Column("trials", "trials a person"), PEOPLE, "trials_in_all", cost_column("cost", pilot)],
            f"People against trials, for {gain} over {pilot.control['arm']}",
        ),
        f"Each test is two-sided at {pilot.alpha:.3g}, and takes these items as fixed and people as the sample. "
        f"Sizes are recruits, {dropout_of(pilot)}. A cost keeps the same pay for completing, whatever the length.",
        _forecast_section(pilot, comparisons),
        *([Section("Can a selector beat the best fixed arm?", [*_verdicts(adaptive, pilot)])] if len(adaptive) else []),
        power_section(pilot, sizing.curves(), f"Power for {gain}. Dotted lines mark the designed size and 80%."),
    ]
    result = pilot_result(pilot, simulator)
    values = {**result.values, "smallest_gain": sizing.gain, "adviser": study.item_table.advice_right.mean()}
    return replace(result, blocks=blocks, tables={**result.tables, **tables}, values=values)


def _with_doubt(arm: Forecast, sizing: Sizing, place: int) -> Forecast:
    """Its interval is the forecast's, beside which the simulation's own noise is nothing."""
    low, high = _interval(arm.gain, arm.doubt)
    if arm.verdict in ("helps", "harms"):
        verdict = f"probably {arm.verdict}" if low * high < 0 else arm.verdict
    else:
        verdict = UNSURE if max(high, -low) > sizing.gain else TOO_SMALL
    players = sizing.players_for(place)
    return arm._replace(low=float(low), high=float(high), verdict=verdict, players_for_smallest_gain=players)


def _interval(gain: Any, doubt: Any) -> tuple[Any, Any]:
    return gain - t_margin(doubt, np.inf), gain + t_margin(doubt, np.inf)


def _plans(sizing: Sizing, comparisons: pd.DataFrame) -> dict[str, int]:
    control, needed = sizing.study.arms[0].name, comparisons["players_for_smallest_gain"]
    with_control, every = needed[comparisons["against"] == control].max(skipna=False), needed.max(skipna=False)
    if pd.isna(with_control):
        return {}
    plans = {f"a gain of {sizing.gain:g} over {control}": int(with_control)}
    return plans | ({"and between any two arms": int(every)} if pd.notna(every) and every > with_control else {})


def _headline(sizing: Sizing, comparisons: pd.DataFrame, plans: pd.DataFrame) -> str:
    study, aim = sizing.study, f"a gain in accuracy of {sizing.gain:g} over {sizing.study.arms[0].name}"
    if len(plans) == 1:
        return f"Detecting {aim} would take over {MOST_PLAYERS:,} people an arm. Raise smallest_gain, or add trials."
    powers = comparisons.loc[comparisons["against"] == study.arms[0].name, "power_for_smallest_gain"]
    trials = count_of(study.trials, "trial")
    spread = " to ".join(dict.fromkeys(f"{power:.0%}" for power in (powers.min(), powers.max())))
    return (
        f"To detect {aim} with {TARGET_POWER:.0%} power, recruit {plans['players'][1]:,} people to each arm, for "
        f"{trials} each. With the {study.players:,} that are planned, the power for it is {spread}."
    )


def _forecast_section(pilot: Pilot, comparisons: pd.DataFrame) -> Section:
    gain = Column("gain", "gain in accuracy (95% interval)", interval=("low", "high"))
    power = Column("power", f"chance to show it with {pilot.study.players:,}", ".0%")
    columns = "arm", gain, "doubt", "verdict", power, Column("players_needed", "people an arm for an 80% chance")
    caption = f"Gains over {pilot.control['arm']}, whose accuracy is {number(pilot.control['mean'], 3)}"
    blocks: list[Block] = [Table(pd.DataFrame(pilot.arms).astype(SIZES), columns, caption)]
    if len(between := comparisons[comparisons["against"] != pilot.control["arm"]]):
        low, high = _interval(between["gain"], between["doubt"])
        blocks.append(
            Table(between.assign(low=low, high=high), ["arm", "against", gain, "doubt"], "Between the others")
        )
    key = (
        "The doubt is the standard deviation of the true gain. The chances average the power over it, and count only "
        "a result in the forecast's direction. Plan by the smallest gain above, which doesn't need the forecast."
    )
    return Section(f"The forecast (population: {Path(pilot.study.population).name})", [*blocks, key])


def _verdicts(adaptive: pd.DataFrame, pilot: Pilot) -> Iterator[str]:
    size = f"with {pilot.study.players:,} people"
    for row in adaptive.itertuples():
        lead = number(row.lead, 3)
        if not row.can_beat:
            verdict = f"No: {size}, the lead of {row.arm} over {row.against} is {lead}, which isn't clearly above 0."
            if row.high < 0:
                verdict = f"No: {size}, {row.arm} should trail {row.against} by {number(-row.lead, 3)}."
        elif row.power >= TARGET_POWER:
            verdict = f"Probably: {size}, {row.arm} should lead {row.against} by {lead}, with {row.power:.0%} power."
        else:
            needs = f"about {row.players_needed:,.0f}" if pd.notna(row.players_needed) else f"over {MOST_PLAYERS:,}"
            verdict = (
                f"Probably, but it may not show: {size}, {row.arm} should lead {row.against} by {lead}, with only "
                f"{row.power:.0%} power. That lead would take {needs} people an arm."
            )
        if abs(row.lead_over_best_choice - row.lead) > 1e-9:
            way, gap = "more" if row.lead_over_best_choice < 0 else "less", abs(row.lead_over_best_choice)
            verdict += f" Always making its best choice ({row.best_choice}) would be {gap:.3f} {way} accurate."
        yield verdict
    yield (
        "This runs the selector on simulated people, with the forecast taken as true. It can learn where the adviser "
        "is wrong on your items, and who needs help. It can't learn that an explanation suits some items, since the "
        "simulation doesn't know that."
    )


def _notes(simulated: StudyPeople, control: float, smallest_gain: float) -> Iterator[str]:
    study, evidence, expected = simulated.study, simulated.people.evidence, simulated.accuracies
    adviser, stated = study.item_table.advice_right.mean(), study.unaided_accuracy
    facts = f"The adviser is right on {adviser:.1%} of the items, and people alone on {expected.mean[0]:.1%}"
    if study.smallest_gain is None:
        yield f"The study file has no smallest_gain, so {smallest_gain:g} was assumed. Set the least that would matter."
    if control + smallest_gain > 1:
        yield (
            f"The control is expected to be right {control:.1%} of the time, which leaves no room for a gain of "
            f"{smallest_gain:g}. The sizes are for a difference that large, and a harder task would show more."
        )
    if simulated.people is literature().people:
        yield (
            f"{facts}, as you state, give or take {100 * GUESSED:g} points. Gains are forecast from published papers, "
            "and people vary as in a typical public study. Yours may vary much more or less, so fit a small real "
            "pilot and give it as --population."
        )
    elif not evidence:
        yield (
            f"{facts}, as you state. This population's file holds no measured accuracies, so gains follow from its "
            "weights, with the doubt of published papers. To narrow that, fit its log again."
        )
    else:
        is_measured = any(found.kind == "alone" for found in evidence.measurements)
        source = "as fitted" + " in place of unaided_accuracy" * (stated is not None)
        yield (
            f"{facts}, {source if is_measured else 'from your guess and their accuracy with help'}. The forecast "
            f"weighs the fitted log, of {evidence.people:,} people, against published papers."
        )
        if (share := share_on(evidence, study.item_table)) < 0.5:
            cause = f"Only {share:.0%} of its trials were on these items" if evidence.items else "It names no items"
            yield f"{cause}, so it counts as a related experiment, and narrows the forecast less."
    if any(help_ and not {ADVICE, HAND_OVER} & set(help_) for help_ in expected.help):
        yield "An explanation without the advice is assumed to gain half as much as advice does, unless it was piloted."
