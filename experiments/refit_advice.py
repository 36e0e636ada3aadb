"""What the public studies of people taking advice say about a Quizbowl player. `advice.toml` keeps the answer."""

from statistics import fmean, stdev

import numpy as np
import pandas as pd
import tomli_w

from tipbench.core.files import read_toml, write_text
from tipbench.core.seeding import rng_for
from tipbench.envs.decisions.log import NO_EXPLANATION, column, person_starts
from tipbench.envs.public_studies import load_log, public_studies
from tipbench.synthetic_humans.decisions.fitting import fit_people
from tipbench.synthetic_humans.decisions.people import AdviceTakers
from tipbench.synthetic_humans.decisions.trials import SeenTrials
from tipbench.synthetic_humans.decisions.weighing import DOUBT, MEMORY, USUAL_CONFIDENCE, felt
from tipbench.synthetic_humans.quizbowl.parameters import ADVICE_FILE, PlayerParameters, Response, Weighing
from tipbench.synthetic_humans.quizbowl.populations import rounded

STUDIES = ("cards", "exam", "birds", "imagenet")
WITH_FIRST_ANSWERS = ("cards", "exam")
# The arms that share an adviser and its items, and differ only in what is explained.
COMPARISONS = (
    ("exam", "justification", NO_EXPLANATION),
    ("birds", "patches", "neighbours"),
    ("imagenet", "patches", "neighbours"),
)
SIMULATED_TRIALS = 200_000


class AdviceFindings(PlayerParameters):
    trust: float
    trust_sd: float
    trust_rate: float
    first_persuasion: float
    weighing: Weighing
    accuracy_gain: float  # of one explanation
    # Standard deviations between groups of real people.
    trust_between_conditions: float
    persuasion_between_explanations: float
    log_gain_between_comparisons: float

    def applied_to(self, response: Response) -> Response:
        return response.changed(**{name: value for name, value in self if name in Response.model_fields})


def shipped_findings() -> AdviceFindings:
    return AdviceFindings.model_validate(read_toml(ADVICE_FILE))


def write_findings(findings: AdviceFindings) -> None:
    studies = {name: public_studies()[name] for name in STUDIES}
    credits = "".join(f"# {name}: {study.credit} ({study.licence})\n" for name, study in studies.items())
    write_text(
        ADVICE_FILE,
        f"# Fitted by experiments/refit_advice.py to:\n{credits}{tomli_w.dumps(rounded(findings.model_dump()))}",
    )


def fit_findings() -> AdviceFindings:
    """Each figure is the mean over the studies that speak to it. They must have been downloaded."""
    logs = {name: load_log(name) for name in STUDIES}
    fits = {name: fit_people(log) for name, log in logs.items()}
    studies = [(fits[name], logs[name]) for name in WITH_FIRST_ANSWERS]
    own = fmean([people.weights.own_belief for people, _ in studies])
    advice = fmean([people.weights.advice_confidence for people, log in studies if "advice_confidence" in log])
    even_dispute = fmean([_even_dispute(*study) for study in studies])
    gains = [_gain(fits[name], logs[name], *shown) for name, *shown in COMPARISONS]
    conditions = [part for _, log in studies for _, part in log.groupby("condition", observed=True)]
    persuasions = [effect.persuades for people in fits.values() for effect in people.explanations.values()]
    return AdviceFindings(
        trust=even_dispute - (advice - own) * felt(USUAL_CONFIDENCE),
        trust_sd=fmean([_lasting_spread(*study) for study in studies]),
        trust_rate=fmean([people.weights.recent_advice for people, _ in studies]),
        first_persuasion=fits["exam"].explanations["justification"].persuades,
        weighing=Weighing(own_belief=own, advice_confidence=advice, doubt=DOUBT, whim=1, memory=MEMORY),
        accuracy_gain=fmean(gains),
        trust_between_conditions=stdev([_even_dispute(fit_people(part), part) for part in conditions]),
        persuasion_between_explanations=stdev(persuasions),
        log_gain_between_comparisons=stdev(np.log(gains).tolist()),
    )


def _even_dispute(people: AdviceTakers, log: pd.DataFrame) -> float:
    """An average person's log-odds of switching, with no explanation, when they are as sure as the adviser is."""
    even = log.assign(advice_confidence=USUAL_CONFIDENCE, own_belief=(1 - USUAL_CONFIDENCE) / (log.options - 1))
    return SeenTrials(even, people.setting).log_odds(people)[column(log, "own_agrees") == 0].mean()


def _lasting_spread(people: AdviceTakers, log: pd.DataFrame) -> float:
    """Of people's trust in a dispute, averaged over a whole study, since a player's own trait doesn't drift."""
    trials = np.arange(np.median(np.diff(person_starts(log))))
    lasting = np.mean(people.persistence ** np.abs(trials - trials[:, None]))
    return np.hypot(people.spread.trust, people.spread.anchoring) * np.sqrt(lasting)


def _gain(people: AdviceTakers, log: pd.DataFrame, shown: str, instead_of: str) -> float:
    """In the fitted people's accuracy on the study's trials, with the same luck under both explanations."""

    def accuracy(explanation: str, repeat: int) -> float:
        trials = log.assign(explanation=pd.Categorical([explanation] * len(log)))
        return people.meet(trials, rng_for("an explanation's gain", repeat)).final_right.mean()

    repeats = range(SIMULATED_TRIALS // len(log))
    return fmean([accuracy(shown, repeat) - accuracy(instead_of, repeat) for repeat in repeats])
