"""Choosing a regression's terms one at a time, each only if the data give clear evidence for it."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from tipbench.agents.rules.model.regression import FLAT, LEAST_NOISE, SPREADS, Basis, Term, ridge_fit, tune_spreads
from tipbench.core.jit import kernel
from tipbench.envs.rules.scales import Scale

MAX_TERMS, MAX_GROUPS, MAX_DENSE = 24, 2**17, 700  # the last: coefficients outside the largest term
MAX_ROWS, MAX_TARGETS = 40_000, 6
EVIDENCE = 1.5  # the log Bayes factor that a term needs, beyond the log of the number of terms tried
NEEDED_ERRORS = 1.5  # by which a control must show an effect
RECHECKED, TURNS = 12, 2
TRIED_SPREADS = np.geomspace(1e-3, 1e3, 13)


def choose_terms(
    scales: list[Scale],
    codes: np.ndarray,
    targets: np.ndarray,
    columns: Sequence[int],
    seeds: Sequence[Term] = (),
    controls: np.ndarray | None = None,
) -> dict[Term, float]:
    """Terms on `columns` that predict the (rows, any) `targets` beyond what the `controls` do.

    Each has its prior variance, and they come in the order found.
    """
    thinned = np.random.default_rng(0).permutation(len(codes))[:MAX_ROWS]
    codes, targets = np.asfortranarray(codes[thinned]), _principal(targets[thinned])
    columns = [column for column in columns if scales[column].size > 1]
    if not targets.size:
        return {Term(): SPREADS[1]}
    if controls is None or not controls.size:
        return _choose(scales, codes, targets, columns, seeds)
    # The controls' part depends on the terms fitted beside them, so it is settled in turns.
    controls, chosen = controls[thinned], {Term(): SPREADS[1]}
    for _ in range(TURNS):
        basis = Basis(scales, codes, chosen, controls)
        design = basis.design(codes, np.arange(len(codes)))
        by_controls = controls @ ridge_fit(basis, design, targets)[: basis.n_controls]
        rest = targets - by_controls
        chosen, before = _choose(scales, codes, np.ascontiguousarray(rest - rest.mean(axis=0)), columns, seeds), chosen
        if chosen.keys() == before.keys():
            break
    return chosen


def _choose(
    scales: list[Scale], codes: np.ndarray, targets: np.ndarray, columns: Sequence[int], seeds: Sequence[Term]
) -> dict[Term, float]:
    chosen, pool = {Term(): SPREADS[1]}, _Pool(scales, codes, targets)
    pool.add([*seeds, *(term for seed in (Term(), *seeds) for term in extensions(seed, scales, columns))])
    pool.add(joint_terms(scales, columns, seeds, len(codes)))
    while len(chosen) < MAX_TERMS and (term := pool.best()):
        pool.take(term)
        chosen |= {each: spread for each, (spread, _) in pool.fitted.items()}
        pool.add(extensions(term, scales, columns))
    return chosen


def make_basis(
    scales: list[Scale],
    log: np.ndarray,
    rows: np.ndarray,
    targets: np.ndarray,
    chosen: dict[Term, float],
    spare: Sequence[Term] = (),
    controls: np.ndarray | None = None,
) -> Basis:
    """The chosen terms and, as room allows, the spare ones and simpler relatives, which let groups share strength."""
    codes = log[rows]
    spreads, sizes = dict(chosen), [count_groups(term, scales, codes) for term in chosen]
    simpler = [term.without(column) for term in chosen for column in term.columns]
    pairs = [Term(pair) for term in chosen for size in (1, 2) for pair in itertools.combinations(term.splits, size)]
    for term in dict.fromkeys([*spare, *sorted({*simpler, *pairs}, key=lambda term: (term.size, term))]):
        if term not in spreads and term.size <= MAX_GROUPS and len(spreads) < MAX_TERMS + len(spare):
            grown = [*sizes, count_groups(term, scales, codes)]
            if sum(grown) - max(grown) <= (2 * MAX_DENSE if term in spare else MAX_DENSE // 2):
                spreads[term], sizes = 0.02, grown
    basis, components = Basis(scales, codes, spreads, controls), _principal(targets)
    if components.size:
        tune_spreads(basis, basis.design(codes, rows), components)
    needed = zip(basis.terms, basis.spreads, strict=True)
    if controls is not None and controls.size and components.size:
        controls = controls[:, _needed_controls(basis, codes, controls[rows], components)]
    kept = {term: spread for term, spread in needed if spread > 1e-3 or term in (*chosen, *spare)}
    return Basis(scales, codes, kept, controls)


def _needed_controls(basis: Basis, codes: np.ndarray, controls: np.ndarray, targets: np.ndarray) -> list[int]:
    """Drop them one at a time while one shows no effect. Where people keep to their ways, each costs much precision."""
    terms = Basis(basis.scales, codes, dict(zip(basis.terms, basis.spreads, strict=True)))
    design, both = terms.design(codes), np.hstack([controls, targets])
    left, targets = np.hsplit(both - design @ ridge_fit(terms, design, both), [controls.shape[1]])
    gram, totals = left.T @ left + np.eye(left.shape[1]) / SPREADS[1], left.T @ targets
    squares = (targets - left @ np.linalg.solve(gram, totals)) ** 2 + LEAST_NOISE
    scatter, kept = np.array([left.T * each @ left for each in squares.T]), list(range(len(gram)))
    while kept:
        inverse = np.linalg.inv(gram[np.ix_(kept, kept)])
        variances = np.einsum("ij,tjk,ki->it", inverse, scatter[:, kept][:, :, kept], inverse)
        clearest = ((inverse @ totals[kept]) ** 2 / (variances + 1e-300)).max(axis=1)
        if clearest.min() > NEEDED_ERRORS**2:
            break
        del kept[clearest.argmin()]
    return kept


class _Pool:
    """Terms that might be chosen, with their evidence when it was last computed."""

    def __init__(self, scales: list[Scale], codes: np.ndarray, residual: np.ndarray) -> None:
        self.scales, self.codes, self.residual = scales, codes, residual
        self.evidence: dict[Term, float] = {}
        self.fitted: dict[Term, tuple[float, np.ndarray]] = {}  # the prior variance, and the coefficients
        self.sizes = [1]

    def add(self, terms: Iterator[Term] | Sequence[Term]) -> None:
        for term in terms:
            if term not in self.evidence and term not in self.fitted and term.size <= MAX_GROUPS:
                self.evidence[term] = self._weigh(term)[0]

    def best(self) -> Term | None:
        # A term needs more evidence the more terms there are that are no larger, so small ones come in first.
        sizes = np.array([term.size for term in self.evidence])
        rivals = np.searchsorted(np.sort(sizes), sizes, side="right")
        needed = dict(zip(self.evidence, EVIDENCE + np.log(rivals + 1), strict=True))

        def surplus(term: Term) -> float:
            return self.evidence[term] - needed[term]

        for count in (RECHECKED, 4 * RECHECKED):
            leaders = sorted(self.evidence, key=surplus, reverse=True)[:count]
            self.evidence.update({term: self._weigh(term)[0] for term in leaders})
            if leaders and surplus(best := max(leaders, key=surplus)) > 0:
                return best
        return None

    def take(self, term: Term) -> None:
        """Fit the term, and then each of the others again, to what the rest leave unexplained."""
        _, spread, size = self._weigh(term)
        del self.evidence[term]
        self.sizes.append(size)
        self.fitted = {term: (spread, np.zeros((term.size, self.residual.shape[1]))), **self.fitted}
        for each, (_, coefficients) in self.fitted.items():
            groups, values = self._parts(each)
            self.residual += values[:, None] * coefficients[groups]
            _, spread, _ = _evidence(groups, values, self.residual, each.size, TRIED_SPREADS)
            totals = np.column_stack([np.bincount(groups, values * column, each.size) for column in self.residual.T])
            coefficients = totals / (np.bincount(groups, values**2, each.size) + 1 / spread)[:, None]
            self.residual -= values[:, None] * coefficients[groups]
            self.fitted[each] = spread, coefficients

    def _weigh(self, term: Term) -> tuple[float, float, int]:
        evidence, spread, size = _evidence(*self._parts(term), self.residual, term.size, TRIED_SPREADS)
        fits = sum(self.sizes) + size - max(*self.sizes, size) <= MAX_DENSE
        return evidence if fits else -np.inf, spread, size

    def _parts(self, term: Term) -> tuple[np.ndarray, np.ndarray]:
        return term.groups(self.scales, self.codes), term.values(self.scales, self.codes)


def extensions(term: Term, scales: list[Scale], columns: Sequence[int]) -> Iterator[Term]:
    for column in columns:
        size, now = scales[column].size, dict(term.splits).get(column, 1)
        is_number = scales[column].centres is not None and size > 2
        finer = [parts for parts in (2 * now, 4 * now) if is_number and parts < size]
        if now < size and (not is_number or size <= 16 * now):
            finer.append(size)
        yield from (term.split(column, parts) for parts in finer)
        if is_number and now < size:
            yield term._replace(slope=column)
        if column in term.columns and term.without(column).columns:
            yield term.without(column)


def joint_terms(scales: list[Scale], columns: Sequence[int], seeds: Sequence[Term], rows: int) -> Iterator[Term]:
    """Features may matter together and not at all apart, which adding one at a time would miss."""
    parts = {c: scales[c].size if scales[c].centres is None or scales[c].size <= 12 else 4 for c in columns}
    for seed in (Term(), *seeds):
        others = [column for column in columns if column not in seed.columns]
        for count in range(2, 5 if len(others) <= 8 else 3):
            for group in itertools.islice(itertools.combinations(others, count), 300):
                term = Term(tuple(sorted([*seed.splits, *((column, parts[column]) for column in group)])), FLAT)
                if term.size <= rows:
                    yield term


def count_groups(term: Term, scales: list[Scale], codes: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(term.groups(scales, codes))))


def _principal(targets: np.ndarray) -> np.ndarray:
    """The targets' main uncorrelated components, each with variance 1."""
    if len(targets) < 2:
        return np.zeros((len(targets), 0))
    varying = targets[:, targets.std(axis=0) > 1e-9 * np.abs(targets).max(axis=0)]
    standard = (varying - varying.mean(axis=0)) / varying.std(axis=0)
    variances, directions = np.linalg.eigh(standard.T @ standard / len(standard))
    kept = np.flatnonzero(variances > 0.05)[-MAX_TARGETS:]
    return np.ascontiguousarray(standard @ (directions[:, kept] / np.sqrt(variances[kept])))


@kernel
def _evidence(
    groups: np.ndarray, values: np.ndarray, residual: np.ndarray, size: int, spreads: np.ndarray
) -> tuple[float, float, int]:
    """The log Bayes factor of a random effect by group, at its best prior variance; that variance; its groups.

    Only what a group's rows share counts, so that a few wild values are no evidence.
    """
    rows, targets = residual.shape
    counts, totals, squares = np.zeros(size), np.zeros((size, targets)), np.full(targets, LEAST_NOISE * rows)
    own = np.zeros((size, targets))
    for row in range(rows):
        counts[groups[row]] += values[row] ** 2
        for target in range(targets):
            totals[groups[row], target] += values[row] * residual[row, target]
            own[groups[row], target] += (values[row] * residual[row, target]) ** 2
            squares[target] += residual[row, target] ** 2
    held = np.flatnonzero(counts)
    best, best_spread, shared = -np.inf, spreads[0], 0.0
    for spread in spreads:
        cost, explained, wild = 0.0, np.zeros(targets), np.zeros(targets)
        for group in held:
            cost += np.log(1 + spread * counts[group])
            share = spread / (1 + spread * counts[group])
            for target in range(targets):
                explained[target] += share * totals[group, target] ** 2
                wild[target] += share * (own[group, target] - counts[group] * squares[target] / rows)
        evidence = -0.5 * (targets * cost + rows * np.log(1 - explained / squares).sum())
        if evidence > best:
            best, best_spread = evidence, spread
            shared = -0.5 * (targets * cost + rows * np.log(1 - (explained - np.maximum(wild, 0)) / squares).sum())
    return shared, best_spread, len(held)
