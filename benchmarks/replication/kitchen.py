"""The kitchen half of `tipbench replicate`."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tipbench.benchmarks.replication.figures import kitchen_figures
from tipbench.benchmarks.replication.findings import Basis, Finding, Replication, name_of
from tipbench.benchmarks.replication.kitchen_study import (
    CLAIMS,
    LARGE_ARM,
    LARGE_SEED,
    METHODS,
    Claim,
    Figures,
    Run,
    expected_figures,
    last,
    last_kitchen,
    papers_tip,
    run_studies,
)
from tipbench.benchmarks.studies.analysis_report import arms_block, effects_block
from tipbench.benchmarks.studies.comparison import CONTROL
from tipbench.benchmarks.studies.kitchen.analysis import analyze_kitchen
from tipbench.benchmarks.studies.kitchen.paper import STUDIES as DESIGNS
from tipbench.benchmarks.studies.kitchen.paper import paper_study, study_rounds
from tipbench.benchmarks.studies.kitchen.simulated import simulate_logs
from tipbench.core.report.blocks import Block, Note, Section
from tipbench.core.seeding import derive_seed
from tipbench.envs.kitchen.cohorts import Population
from tipbench.envs.kitchen.results import count_replies
from tipbench.envs.kitchen.solver import solve
from tipbench.envs.kitchen.tips import CountTip, Tip
from tipbench.synthetic_humans.kitchen.calibrated import CalibratedPopulation
from tipbench.synthetic_humans.kitchen.calibration import summarise_errors
from tipbench.synthetic_humans.kitchen.cloned import Clone
from tipbench.synthetic_humans.kitchen.persons import PersonPopulation, reply_notes
from tipbench.synthetic_humans.kitchen.published import PHASE_ONE, published_figures
from tipbench.synthetic_humans.kitchen.simulation import last_round, load_population

STUDIES = 100
SOURCE = "Bastani, Bastani and Sinchaisri, Management Science 72(1), doi 10.1287/mnsc.2022.02455."
TICKS_TOLERANCE, SHARE_TOLERANCE = 0.25, 0.05
KEYS = ["study", "arm", "metric", "round"]


def replicate(
    seed: int,
    studies: int | None = None,
    advance: Callable[[float], None] = lambda _: None,
    population: Any = None,
    players: int | None = None,
) -> Replication:
    people = load_population(population or "calibrated")
    is_asked = isinstance(people, PersonPopulation)  # for each move, which may cost money, so no game is played extra
    is_fitted = isinstance(people, CalibratedPopulation) or isinstance(getattr(people, "person", None), Clone)
    basis: Basis = "fitted" if is_fitted else "predicted"
    members = [people, *(people.variants() if isinstance(people, CalibratedPopulation) else ())]
    count, table = studies or (1 if is_asked else STUDIES), published_figures()
    published, runs, replies = table.set_index(KEYS)["value"].to_dict(), [], Counter[str]()
    for number, member in enumerate(members[:count]):
        share = len(range(number, count, len(members)))
        found, played = run_studies(member, share, derive_seed("kitchen study", seed, number), players)
        runs += found
        replies.update(count_replies(played))
        advance(0.6 * share / count)
    if is_asked:
        ensemble: list[Figures] = [{key: float(np.mean([run.figures[key] for run in runs])) for key in runs[0].figures}]
    else:
        ensemble = [expected_figures(member) for member in members]

    def saved(study: str, tip: Tip | None) -> float:
        arm = next((arm for arm in METHODS if papers_tip(study, arm) == tip), None)
        rounds = study_rounds(study, tip)
        ticks = last(ensemble[0], study, arm) if arm else last_round(people, rounds, LARGE_ARM, LARGE_SEED).ticks.mean()
        return last(ensemble[0], study, CONTROL) - float(ticks)

    # Nobody who is asked for moves is asked for a vote.
    arms = [arm for arm in runs[0].picks if not (is_asked and METHODS[arm[1]] == "vote")]
    picks = {arm: Counter(run.picks[arm] for run in runs) for arm in arms}
    findings = [
        _optima(),
        *_closeness(table, ensemble[0], basis),
        *(_judged(claim, published, ensemble[0], runs, basis) for claim in CLAIMS),
        *(_picked(*arm, tally, None if is_asked else saved) for arm, tally in picks.items()),
        *([_imagined_vote(people)] if isinstance(people, CalibratedPopulation) else []),
    ]
    figures = [
        {**dict(zip(KEYS, key, strict=True)), "published": published.get(key), "simulated": value}
        | {"low": min(member[key] for member in ensemble), "high": max(member[key] for member in ensemble)}
        for key, value in ensemble[0].items()
    ]
    sets = f", shared among their {len(members)} parameter sets" if members[1:] else ""
    size = f"{players:,} people an arm" if players else "the real size"
    notes = [
        f"The people are {name_of(population or 'calibrated')}. Studies of {size}: {count:,}{sets}.",
        *reply_notes(replies),
    ]
    blocks: list[Block] = [
        Note(
            "A finding holds if most of the studies show it. To beat an arm is to be faster in the last round by "
            "Welch's test at 0.05 / 3. Phase II shows the paper's tips, whatever Phase I picked. Simulated people are "
            "paid as the real ones were, but pay doesn't change how they play."
        ),
        *kitchen_figures(pd.DataFrame(figures)),
    ]
    if not (is_asked or players):
        title = "One simulated study, analysed in full, with its pay in dollars"
        blocks.append(Section(title, list(_one_study_in_full(people, seed))))
    advance(0.4)
    tallies = {
        f"{study} {METHODS[arm]}": {str(tip): n / count for tip, n in tally.most_common()}
        for (study, arm), tally in picks.items()
    }
    data = {"studies": count, "picks": tallies, "figures": figures, **replies}
    return Replication("The kitchen", SOURCE, findings, blocks, data, notes)


def _optima() -> Finding:
    optima = " and ".join(str(solve(last_kitchen(study)).optimal_ticks()) for study in DESIGNS)
    claim = "The fastest games, given our two inferred rules: a tick to hand over, and three open orders"
    return Finding(claim, "20 and 34 ticks", f"{optima} ticks", "assumed", optima == "20 and 34")


def _closeness(table: pd.DataFrame, simulated: Figures, phase_two: Basis) -> Iterator[Finding]:
    errors = np.array([simulated[tuple(key)] for key in table[KEYS].to_numpy()]) - table["value"].to_numpy()
    first = (table["arm"] == PHASE_ONE).to_numpy()
    second = summarise_errors(table[~first], errors[~first])
    checks: list[tuple[str, Basis, str, float, float]] = [
        ("Phase II's mean ticks", phase_two, "RMSE", second["ticks_rmse"], TICKS_TOLERANCE),
        ("Phase II's shares", phase_two, "mean absolute error", second["share_mae"], SHARE_TOLERANCE),
        ("Phase I's mean ticks", "predicted", "RMSE", float(np.sqrt(np.mean(errors[first] ** 2))), TICKS_TOLERANCE),
    ]
    for name, basis, kind, error, tolerance in checks:
        reason = "The model doesn't match these figures that closely."
        if name.startswith("Phase I's"):
            reason += " One population stands for both real cohorts, which differ by 1.4 ticks in the same first round."
        holds = error <= tolerance
        yield Finding(
            f"{name} are matched within {tolerance}",
            "see the figures below",
            f"{kind} {error:.3f}",
            basis,
            holds,
            "" if holds else reason,
        )


def _judged(claim: Claim, published: Figures, simulated: Figures, runs: Sequence[Run], basis: Basis) -> Finding:
    rate = float(np.mean([claim.is_found(run) for run in runs]))
    reason = "" if rate > 0.5 else f"Too few studies of this size show it (simulated: {claim.describe(simulated)})."
    return Finding(claim.text, claim.describe(published), claim.describe(simulated), basis, rate > 0.5, reason, rate)


def _picked(study: str, arm: str, tally: Counter, saved: Callable[[str, Tip | None], float] | None) -> Finding:
    theirs, (commonest, times) = papers_tip(study, arm), tally.most_common(1)[0]
    rate, reason = tally[theirs] / tally.total(), ""
    if rate <= 0.5:
        rival = next(tip for tip, _ in tally.most_common() if tip != theirs)
        reason = f"It picks {_quoted(rival)} in {tally[rival] / tally.total():.0%} of studies."
        if saved:
            reason += (
                f" That saves simulated people {saved(study, rival):z.2f} ticks, and the paper's tip saves them "
                f"{saved(study, theirs):z.2f}."
            )
        if arm != "human":
            reason += " The paper scored real players' moves against a learned expert; ours uses the exact one."
    claim = f"{study.capitalize()}: {METHODS[arm]} picks the paper's tip from Phase I"
    simulated = f"most often {_quoted(commonest)} ({times / tally.total():.0%})"
    basis: Basis = "fitted" if arm == "human" else "predicted"
    return Finding(claim, _quoted(theirs), simulated, basis, rate > 0.5, reason, rate)


def _imagined_vote(people: CalibratedPopulation) -> Finding:
    results = people.play(study_rounds("normal", phase=1), LARGE_ARM, LARGE_SEED).results
    tips, chances = people.ballot.chances(results, about=last_kitchen("disrupted"))
    shares, theirs = dict(zip(tips, chances.mean(axis=0), strict=True)), CountTip("server", "cook", 0)
    winner = max(shares, key=shares.__getitem__)
    reason = "" if winner == theirs else f"It gets {shares[theirs]:.0%} of the simulated votes."
    claim = "Normal: asked to imagine losing the chef, people most often vote “server never cooks”"
    simulated = f"{_quoted(winner)} ({shares[winner]:.0%})"
    return Finding(claim, _quoted(theirs), simulated, "predicted", winner == theirs, reason)


def _quoted(tip: Tip | None) -> str:
    return f"“{tip.text.removesuffix('.')}”" if tip else "no tip"


def _one_study_in_full(people: Population, seed: int) -> Iterator[Section]:
    for name in DESIGNS:
        blocks = []
        for study, phase in ((paper_study(name, phase=1), "Phase I"), (paper_study(name), "Phase II")):
            logs = simulate_logs(study, people, derive_seed("one study", name, phase, seed))
            analysis = analyze_kitchen(logs, study, control="algorithm" if len(study.arms) > 1 else None)
            blocks.append(arms_block(analysis, phase))
        yield Section(name.capitalize(), [*blocks, effects_block(analysis)], folded=True)
