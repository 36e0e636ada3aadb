"""The kitchen half of `tipbench replicate`."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from tipbench.benchmarks.replication.figures import kitchen_figures
from tipbench.benchmarks.replication.findings import Basis, Finding, Replication
from tipbench.benchmarks.replication.kitchen_study import (
    CLAIMS,
    METHODS,
    Claim,
    Figures,
    Run,
    expected_figures,
    last_kitchen,
    papers_tip,
    run_study,
)
from tipbench.benchmarks.studies.analysis_report import arms_block, effects_block
from tipbench.benchmarks.studies.kitchen.analysis import analyze_kitchen
from tipbench.benchmarks.studies.kitchen.paper import STUDIES as DESIGNS
from tipbench.benchmarks.studies.kitchen.paper import paper_study, study_rounds
from tipbench.benchmarks.studies.kitchen.simulated import simulate_logs
from tipbench.core.report.blocks import Block, Note, Section
from tipbench.core.seeding import derive_seed
from tipbench.envs.kitchen.solver import solve
from tipbench.envs.kitchen.tips import Tip
from tipbench.synthetic_humans.kitchen.calibrated import CalibratedPopulation
from tipbench.synthetic_humans.kitchen.calibration import summarise_errors
from tipbench.synthetic_humans.kitchen.population_file import calibrated
from tipbench.synthetic_humans.kitchen.published import PHASE_ONE, published_figures

STUDIES, LARGE_ARM = 100, 10_000
SOURCE = "Bastani, Bastani and Sinchaisri, Management Science 72(1), doi 10.1287/mnsc.2022.02455."
TICKS_TOLERANCE, SHARE_TOLERANCE = 0.25, 0.05
KEYS = ["study", "arm", "metric", "round"]


def replicate(seed: int, studies: int | None = None, advance: Callable[[float], None] = lambda _: None) -> Replication:
    count, people, table = studies or STUDIES, calibrated(), published_figures()
    members, published = [people, *people.variants()], table.set_index(KEYS)["value"].to_dict()
    runs = []
    for number in range(count):
        runs.append(run_study(members[number % len(members)], derive_seed("kitchen study", seed, number)))
        advance(0.7 / count)
    large_seed = derive_seed("large kitchen study", seed)
    ensemble = [expected_figures(member, LARGE_ARM, large_seed) for member in members]
    picks = {arm: Counter(run.picks[arm] for run in runs) for arm in runs[0].picks}
    findings = [
        _optima(),
        *_closeness(table, ensemble[0]),
        *(_judged(claim, published, ensemble[0], runs) for claim in CLAIMS),
        *(_picked(*arm, tally, people, large_seed) for arm, tally in picks.items()),
        _imagined_vote(people, large_seed),
    ]
    figures = [
        {**dict(zip(KEYS, key, strict=True)), "published": published.get(key), "simulated": value}
        | {"low": min(member[key] for member in ensemble), "high": max(member[key] for member in ensemble)}
        for key, value in ensemble[0].items()
    ]
    blocks: list[Block] = [
        Note(
            f"The study was run {count} times on the calibrated people, with each of their {len(members)} parameter "
            "sets in turn. A finding holds if most of those studies show it. To beat an arm is to be faster in the "
            "last round by Welch's test at 0.05 / 3. Phase II shows the paper's tips, whatever Phase I picked. "
            "Simulated people are paid as the real ones were, but pay doesn't change how they play."
        ),
        *kitchen_figures(pd.DataFrame(figures)),
        Section(
            "One simulated study, analysed in full, with its pay in dollars", list(_one_study_in_full(people, seed))
        ),
    ]
    advance(0.3)
    tallies = {
        f"{study} {METHODS[arm]}": {str(tip): n / count for tip, n in tally.most_common()}
        for (study, arm), tally in picks.items()
    }
    return Replication(
        "The kitchen", SOURCE, findings, blocks, {"studies": count, "picks": tallies, "figures": figures}
    )


def _optima() -> Finding:
    optima = " and ".join(str(solve(last_kitchen(study)).optimal_ticks()) for study in DESIGNS)
    claim = "The fastest games, given our two inferred rules: a tick to hand over, and three open orders"
    return Finding(claim, "20 and 34 ticks", f"{optima} ticks", "assumed", optima == "20 and 34")


def _closeness(table: pd.DataFrame, simulated: Figures) -> Iterator[Finding]:
    errors = np.array([simulated[tuple(key)] for key in table[KEYS].to_numpy()]) - table["value"].to_numpy()
    first = (table["arm"] == PHASE_ONE).to_numpy()
    second = summarise_errors(table[~first], errors[~first])
    checks: list[tuple[str, Basis, str, float, float]] = [
        ("Phase II's mean ticks", "fitted", "RMSE", second["ticks_rmse"], TICKS_TOLERANCE),
        ("Phase II's shares", "fitted", "mean absolute error", second["share_mae"], SHARE_TOLERANCE),
        ("Phase I's mean ticks", "predicted", "RMSE", float(np.sqrt(np.mean(errors[first] ** 2))), TICKS_TOLERANCE),
    ]
    for name, basis, kind, error, tolerance in checks:
        reason = "The model doesn't match these figures that closely."
        if basis == "predicted":
            reason = "One population stands for both real cohorts, which differ by 1.4 ticks in the same first round."
        holds = error <= tolerance
        yield Finding(
            f"{name} are matched within {tolerance}",
            "see the figures below",
            f"{kind} {error:.3f}",
            basis,
            holds,
            "" if holds else reason,
        )


def _judged(claim: Claim, published: Figures, simulated: Figures, runs: Sequence[Run]) -> Finding:
    rate = float(np.mean([claim.is_found(run) for run in runs]))
    reason = (
        ""
        if rate > 0.5
        else f"The model expects {claim.describe(simulated)}, and too few studies of this size show it."
    )
    return Finding(claim.text, claim.describe(published), claim.describe(simulated), "fitted", rate > 0.5, reason, rate)


def _picked(study: str, arm: str, tally: Counter, people: CalibratedPopulation, seed: int) -> Finding:
    def saved(tip: Tip | None) -> float:
        unaided, advised = (
            people.play(study_rounds(study, shown), LARGE_ARM, seed).results[-1] for shown in (None, tip)
        )
        return float(unaided.ticks.mean() - advised.ticks.mean())

    theirs, (commonest, times) = papers_tip(study, arm), tally.most_common(1)[0]
    rate, reason = tally[theirs] / tally.total(), ""
    if rate <= 0.5:
        rival = next(tip for tip, _ in tally.most_common() if tip != theirs)
        reason = (
            f"It picks {rival} in {tally[rival] / tally.total():.0%} of studies. That saves simulated people "
            f"{saved(rival):z.2f} ticks, and {theirs} saves them {saved(theirs):z.2f}."
        )
        if arm != "human":
            reason += " The paper scored real players' moves against a learned expert; ours uses the exact one."
    claim = f"{study.capitalize()}: {METHODS[arm]} picks the paper's tip from Phase I"
    simulated = f"most often {commonest} ({times / tally.total():.0%})"
    return Finding(claim, str(theirs), simulated, "fitted" if arm == "human" else "predicted", rate > 0.5, reason, rate)


def _imagined_vote(people: CalibratedPopulation, seed: int) -> Finding:
    results = people.play(study_rounds("normal", phase=1), LARGE_ARM, seed).results
    tips, chances = people.ballot.chances(results, about=last_kitchen("disrupted"))
    shares, theirs = dict(zip(map(str, tips), chances.mean(axis=0), strict=True)), "server:cook:0"
    winner = max(shares, key=shares.__getitem__)
    reason = "" if winner == theirs else f"It gets {shares[theirs]:.0%} of the simulated votes."
    claim = "Normal: asked to imagine losing the chef, people most often vote “server never cooks”"
    return Finding(claim, theirs, f"{winner} ({shares[winner]:.0%})", "predicted", winner == theirs, reason)


def _one_study_in_full(people: CalibratedPopulation, seed: int) -> Iterator[Section]:
    for name in DESIGNS:
        blocks = []
        for study, phase in ((paper_study(name, phase=1), "Phase I"), (paper_study(name), "Phase II")):
            logs = simulate_logs(study, people, derive_seed("one study", name, phase, seed))
            analysis = analyze_kitchen(logs, study, control="algorithm" if len(study.arms) > 1 else None)
            blocks.append(arms_block(analysis, phase))
        yield Section(name.capitalize(), [*blocks, effects_block(analysis)], folded=True)
