"""What each decision earned: its logged reward, less what is due to who played and when, plus what it earned later."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tipbench.agents.rules.model.amounts import owed_to_amounts
from tipbench.agents.rules.model.carry_over import carry_over
from tipbench.agents.rules.model.confounders import Controls, find_controls, foretold
from tipbench.agents.rules.model.credit import Credit, fit_credit
from tipbench.agents.rules.model.log import BinnedLog
from tipbench.agents.rules.model.regression import Basis, Term, ridge_fit
from tipbench.agents.rules.model.selection import choose_terms


class Rewards(NamedTuple):
    earned: np.ndarray  # by decision
    terms: dict[Term, float]  # that predict it
    controls: Controls
    credit: Credit | None  # the part that was moved from later steps


def attribute_rewards(log: BinnedLog, rows: np.ndarray, choice_terms: dict[Term, float]) -> Rewards:
    def with_terms(earned: np.ndarray, controls: Controls, credit: Credit | None) -> Rewards:
        terms = choose_terms(
            log.scales, log.codes[rows], earned[rows, None], log.causes, [log.by_action], controls.on_rewards[rows]
        )
        return Rewards(earned, terms, controls, credit)

    def shared_out(credit: Credit | None, controls: Controls) -> Rewards:
        return with_terms(credit.shared_out(episodes, log.codes) if credit else episodes.reward, controls, credit)

    episodes = replace(log.episodes, reward=log.episodes.reward - owed_to_amounts(log, rows))
    controls = Controls.none(len(episodes))
    found = shared_out(fit_credit(log, episodes, rows, controls), controls)
    if (controls := find_controls(log, rows, found.earned, found.terms, choice_terms)).names:
        # Totals are shared out again first: levels found beside the pooled credit would carry its bias, reversed.
        if (credit := fit_credit(log, episodes, rows, controls)) or found.credit:
            found = shared_out(credit, controls)
        found = with_terms(found.earned - _levels(log, rows, found, controls), controls, credit)
    so_far = Basis(log.scales, log.codes[rows], {log.by_action: 1.0} | found.terms, controls.on_rewards)
    if not log.episodes.pays_only_at_the_end and (moved := carry_over(log, rows, found.earned, so_far)):
        found = with_terms(moved[0], controls, moved[1])
    return found


def _levels(log: BinnedLog, rows: np.ndarray, pooled: Rewards, controls: Controls) -> np.ndarray:
    """Each player's and period's own level of reward."""
    basis = Basis(log.scales, log.codes[rows], pooled.terms, np.hstack([controls.across, controls.at_end]))
    design, reward = basis.design(log.codes, np.arange(len(log.codes))), pooled.earned[:, None] - pooled.earned.mean()
    fit = ridge_fit(basis, design[rows], reward[rows])
    return foretold(log.episodes, controls.groups, (reward - design @ fit)[:, 0])
