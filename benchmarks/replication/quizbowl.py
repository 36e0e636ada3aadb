"""The Quizbowl half of `tipbench replicate`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tipbench.benchmarks.replication import figures
from tipbench.benchmarks.replication.findings import Finding, Replication, name_of
from tipbench.benchmarks.replication.quizbowl_study import (
    AI_ONLY,
    CLAIMS,
    CONDITIONS,
    FAR,
    LEVEL,
    Judgement,
    Study,
    judge,
    run_random_rooms,
    run_study,
)
from tipbench.core.files import read_toml
from tipbench.core.report.blocks import Block, Column, Note, Section, Table
from tipbench.synthetic_humans.quizbowl import DEFAULT_POPULATION, FIXED_POPULATIONS, load_population
from tipbench.synthetic_humans.quizbowl.populations import CALIBRATED_FILE

STUDIES = 60
SOURCE = "Feng and Boyd-Graber, “Learning to Explain Selectively: A Case Study on Question Answering”."
ASSUMED = (
    "How they take advice is carried over from other tasks, and what each explanation conveys and costs is assumed."
)
# Aggregates of the authors' public log: (published value, how near counts as matching)
PUBLIC_LOG = {
    "buzzes on": (0.35, 0.05),
    "right": (0.65, 0.05),
    "mean EW": (0.18, 0.02),
    "median right buzz at": (0.34, 0.05),
}
RATIO_TOLERANCE = 0.015  # in EW


def replicate(
    seed: int, studies: int | None = None, advance: Callable[[float], None] = lambda _: None, population: Any = None
) -> Replication:
    """The findings are those of `population`. With none they are the default's, and the other fixed ones run too."""
    count, main = studies or STUDIES, name_of(population or DEFAULT_POPULATION)
    people = {main: population} if population else {name: name for name in FIXED_POPULATIONS}
    runs: dict[str, list[Study]] = {name: [] for name in people}
    for name, done in runs.items():
        for number in range(count):
            done.append(run_study(people[name], seed, number))
            advance(1 / count / len(runs))
    is_ours = type(load_population(people[main])).__module__.startswith("tipbench.")
    claims = CLAIMS if is_ours else [replace(claim, basis="predicted", rests_on="") for claim in CLAIMS]
    verdicts = {name: [judge(claim, done) for claim in claims] for name, done in runs.items()}
    fit = read_toml(CALIBRATED_FILE)["fit"]
    gains = {group: fit[group]["gains_2019"] for group in CONDITIONS}
    findings = [*map(_finding, verdicts[main]), _public_log(people[main], seed, min(count, 10))]
    blocks: list[Block] = [
        Note(
            "Each study has 20 crowdworkers and 20 experts, with the TF-IDF guesser. A finding holds if the "
            f"95% interval of every comparison in it is as published. Far means over {FAR} EW, and level within "
            f"{LEVEL}. The paper's curves aren't available as numbers, so only their order is compared."
        ),
        figures.cumulative_wins(runs[main]),
        figures.explanations_shown(runs[main]),
    ]
    if main == DEFAULT_POPULATION:
        findings.append(_ratios(gains))
        blocks.append(figures.ratios_2019(gains))
    blocks.append(_across_populations(runs, verdicts))
    notes = [f"The people are {main}. Studies of the real size: {count:,}.", *([ASSUMED] if is_ours else [])]
    data = {
        name: {"mean_ew": _mean_wins(runs[name]), "findings": list(map(_as_json, judged))}
        for name, judged in verdicts.items()
    }
    return Replication("Quizbowl", SOURCE, findings, blocks, {"studies": count, "populations": data}, notes)


def _finding(verdict: Judgement) -> Finding:
    claim, held = verdict.claim, verdict.parts_hold
    missed = [
        f"{part.name} is {mean:+.3f} ± {margin:.3f}"
        for part, mean, margin, holds in zip(claim.parts, verdict.means, verdict.margins, held, strict=True)
        if not holds
    ]
    reason = f"Not as published: {'; '.join(missed)}. {claim.rests_on}".strip() if missed else claim.rests_on
    simulated = f"{held.sum()} of {len(held)} comparisons as published"
    return Finding(claim.text, "seen in one study", simulated, claim.basis, verdict.holds, reason, verdict.found_rate)


def _public_log(population: Any, seed: int, count: int) -> Finding:
    simulated = []
    for number in range(count):
        log, buzzed = run_random_rooms(population, seed, number)
        simulated.append([buzzed.mean(), log.correct[buzzed].mean(), log.score, np.median(log.position[log.correct])])
    names, (published, tolerance) = list(PUBLIC_LOG), np.array(list(PUBLIC_LOG.values())).T
    means = np.mean(simulated, axis=0)
    missed = np.array(names)[np.abs(means - published) > tolerance]
    reason = (
        f"Outside ±0.05 (±0.02 for EW): {', '.join(missed)}. The authors' questions and guesser differ from the "
        "bank's, and simulated experts don't change how they buzz when they have rivals."
    )

    def listed(values: np.ndarray) -> str:
        return ", ".join(f"{name} {value:.2f}" for name, value in zip(names, values, strict=True))

    claim = "The authors' public log of 15 experts in rooms, under the random condition"
    return Finding(claim, listed(published), listed(means), "predicted", not len(missed), reason if len(missed) else "")


def _ratios(gains: Mapping[str, Mapping[str, Mapping[str, float]]]) -> Finding:
    worst = max(
        abs(row["simulated"][name] - target) for row in gains.values() for name, target in row["target"].items()
    )
    claim = "What alternatives, highlights, evidence and all three gave each group in the authors' 2019 study"
    return Finding(claim, "eight ratios", f"all within {worst:.3f} EW when fitted", "fitted", worst < RATIO_TOLERANCE)


def _mean_wins(studies: Sequence[Study]) -> dict[str, dict[str, float]]:
    return {
        group: {name: float(np.mean([study[group].wins[name] for study in studies])) for name in (*names, AI_ONLY)}
        for group, names in CONDITIONS.items()
    }


def _across_populations(runs: Mapping[str, Sequence[Study]], verdicts: Mapping[str, list[Judgement]]) -> Section:
    """Three tables, each with a column for each population."""
    held: dict[str, Any] = {"finding": [claim.text for claim in CLAIMS]}
    parts: dict[str, Any] = {
        "comparison": [f"{claim.text[:2]} {part.name}" for claim in CLAIMS for part in claim.parts]
    }
    for name, judged in verdicts.items():
        held |= {name: [one.found_rate for one in judged], f"{name} holds": [one.holds for one in judged]}
        held[f"{name} tone"] = ["good" if one.holds else "bad" for one in judged]
        means, margins = np.hstack([one.means for one in judged]), np.hstack([one.margins for one in judged])
        parts |= {name: means, f"{name}_low": means - margins, f"{name}_high": means + margins}
    wins = {
        name: {f"{group}: {arm}": mean for group, arms in _mean_wins(studies).items() for arm, mean in arms.items()}
        for name, studies in runs.items()
    }
    rates = [Column(name, format=".0%", detail=f"{name} holds", tone=f"{name} tone") for name in runs]
    comparisons = Table(pd.DataFrame(parts), ["comparison", *(Column(name, interval=True) for name in runs)])
    blocks: list[Block] = [
        Table(
            pd.DataFrame(held), ["finding", *rates], "The share of single studies that show it, and whether it holds"
        ),
        Table(
            pd.DataFrame(wins).reset_index(names="condition"),
            caption="Mean EW. For experts, AI-only sits in each seat against the same rivals.",
        ),
        Section("Every comparison, with its 95% interval", [comparisons], folded=True),
    ]
    return Section("Under other assumptions about explanations" if len(runs) > 1 else "In detail", blocks)


def _as_json(verdict: Judgement) -> dict[str, Any]:
    comparisons = {part.name: float(mean) for part, mean in zip(verdict.claim.parts, verdict.means, strict=True)}
    return {"claim": verdict.claim.text, "holds": verdict.holds, "found_rate": verdict.found_rate, **comparisons}
