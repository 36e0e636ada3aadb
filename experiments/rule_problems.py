"""Small workplaces, written apart from the `rules` track's problems. Each function makes one from a random generator.

`lookahead` was tuned on `TUNING`, and only scored on `HELD_OUT`.
"""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from tipbench.envs.rules.problems import END, Problem, transitions_of

Outcomes = Iterable[tuple[float, tuple[Any, ...] | None, float]]  # chance, next state or None to end, reward


def _problem(
    rng: Generator, step: Callable[..., Outcomes], actions: str, horizon: int, noise: float, **features: Sequence[Any]
) -> Problem:
    """Episodes start in any state. Numbers that leave their range stop at its end."""
    states, names = list(itertools.product(*features.values())), tuple(actions.split())
    number = {state: place for place, state in enumerate(states)}

    def place_of(state: tuple[Any, ...] | None) -> int:
        if state is None:
            return END
        pairs = zip(state, features.values(), strict=True)
        return number[tuple(min(max(x, of[0]), of[-1]) if isinstance(of, range) else x for x, of in pairs)]

    entries = [
        (number[state], action, chance, place_of(after), reward)
        for state in states
        for action, name in enumerate(names)
        for chance, after, reward in step(name, *state)
        if chance > 0
    ]
    frame, start = pd.DataFrame(states, columns=list(features)), np.full(len(states), 1 / len(states))
    distractors = ("noise_1", "noise_2")[: rng.integers(3)]
    return Problem("workplace", frame, names, transitions_of(entries), start, horizon, noise, distractors)


def machine(rng: Generator) -> Problem:
    wear, service, output = rng.uniform(0.3, 0.7), rng.uniform(1, 4), rng.uniform(2, 4)

    def step(action: str, worn: int, load: str) -> Outcomes:
        for after in ("light", "heavy"):
            if action == "service":
                yield 0.5, (0, after), -service
            else:
                pace = (1.4 if action == "rush" else 1) * (1.2 if load == "heavy" else 0.8)
                earned, chance = pace * output * (1 - worn / 8), min(wear * pace**2, 1)
                yield from ((0.5 * chance, (worn + 1, after), earned), (0.5 * (1 - chance), (worn, after), earned))

    return _problem(rng, step, "run rush service", 12, rng.uniform(0.5, 2), wear=range(8), load=["light", "heavy"])


def queue(rng: Generator) -> Problem:
    waiting, wage = rng.uniform(0.2, 0.6), rng.uniform(1, 3)

    def step(action: str, length: int, hour: str) -> Outcomes:
        for arrivals, chance in enumerate([0.1, 0.3, 0.4, 0.2] if hour == "peak" else [0.4, 0.4, 0.15, 0.05]):
            for after in ("calm", "peak"):
                left = max(length - (3 if action == "backup" else 1), 0) + arrivals
                cost = waiting * length + wage * (action == "backup")
                yield chance * (0.75 if after == hour else 0.25), (left, after), -cost

    return _problem(rng, step, "alone backup", 10, rng.uniform(0.5, 1.5), queue=range(12), hour=["calm", "peak"])


def triage(rng: Generator) -> Problem:
    """Cases come independently, so only the reward at hand matters."""
    limit, effects = rng.integers(3, 8), rng.normal(0, 0.5, (3, 4))
    kinds, actions = ["mail", "phone", "chat"], ["handle", "escalate", "defer", "refund"]

    def step(action: str, size: int, kind: str) -> Outcomes:
        reward = 0.2 * size + effects[kinds.index(kind), actions.index(action)]
        reward += (action == "escalate") * (1 if size >= limit else -1)
        return [(1 / 30, after, reward) for after in itertools.product(range(10), kinds)]

    return _problem(rng, step, " ".join(actions), 8, rng.uniform(1, 2.5), size=range(10), kind=kinds)


def ward(rng: Generator) -> Problem:
    """Episodes end in recovery or in harm."""
    strong, strain = rng.uniform(0.6, 0.85), rng.uniform(0.4, 0.9)

    def step(action: str, illness: int, toxin: int) -> Outcomes:
        helps, harms = {"wait": (0.25, 0), "mild": (0.5, 0.2), "strong": (strong, strain)}[action]
        risk = 0.02 * illness + 0.05 * toxin
        yield risk, None, -5
        for change, one in ((-1, helps), (1, (1 - helps) / 2), (0, (1 - helps) / 2)):
            for dose, other in ((1, harms), (-(action == "wait"), 1 - harms)):
                after, reward = (None, 10) if illness + change < 0 else ((illness + change, toxin + dose), -0.2)
                yield (1 - risk) * one * other, after, reward

    return _problem(rng, step, "wait mild strong", 12, 0.3, illness=range(5), toxin=range(4))


def tutor(rng: Generator) -> Problem:
    learns, fee = rng.uniform(0.4, 0.9), rng.uniform(0.3, 0.8)

    def step(action: str, skill: int, energy: int) -> Outcomes:
        if action == "rest":
            return [(1, (skill, energy + 2), 0)]
        if action == "work":
            return [(0.5, (skill, energy - spent), (0.5 + fee * skill) * (0.3 + energy / 4)) for spent in (0, 1)]
        chance = learns * (0.4 + 0.15 * energy)
        return [(chance, (skill + 1, energy - 1), -0.3), (1 - chance, (skill, energy - 1), -0.3)]

    return _problem(rng, step, "work study rest", 10, rng.uniform(0.5, 1.5), skill=range(6), energy=range(5))


def pricing(rng: Generator) -> Problem:
    prices, demand = {"low": 2, "mid": 3, "high": 4.5}, rng.uniform(0.7, 1.1)

    def step(action: str, seats: int, season: str) -> Outcomes:
        sells = min(demand * np.exp(-(prices[action] - 2) * (0.25 if season == "high" else 0.9)), 1) * (seats > 0)
        for after in ("low", "high"):
            stays = 0.8 if after == season else 0.2
            yield from ((stays * sells, (seats - 1, after), prices[action]), (stays * (1 - sells), (seats, after), 0))

    return _problem(rng, step, "low mid high", 10, 0, seats=range(12), season=["low", "high"])


def fishery(rng: Generator) -> Problem:
    growth, storm = rng.uniform(0.5, 0.9), rng.uniform(0.5, 2)

    def step(action: str, fish: int, sea: str) -> Outcomes:
        caught = min({"moor": 0, "line": 1, "net": 3}[action], fish)
        breeds = 0.1 + growth * (fish - caught) / 10
        reward = caught - storm * (sea == "rough") * (action != "moor")
        for after, chance in (("calm", 0.7), ("rough", 0.3)):
            yield chance * breeds, (fish - caught + 2, after), reward
            yield chance * (1 - breeds), (fish - caught, after), reward

    return _problem(rng, step, "moor line net", 15, rng.uniform(0.5, 1.5), fish=range(11), sea=["calm", "rough"])


def courier(rng: Generator) -> Problem:
    stranded, fare = rng.uniform(2, 6), rng.uniform(0.5, 1.5)

    def step(action: str, charge: int, distance: int) -> Outcomes:
        left, reward = {"charge": (charge + 4, -0.5), "skip": (charge, 0)}.get(action, (charge - distance, 1))
        if action == "take":
            reward = -stranded if left < 0 else 1 + fare * distance
        return [(0.25, (left, after), reward) for after in range(1, 5)]

    return _problem(rng, step, "take skip charge", 12, rng.uniform(0.5, 2), charge=range(10), distance=range(1, 5))


def sales(rng: Generator) -> Problem:
    """A call ends with an offer, or when patience runs out."""
    warms, deal = rng.uniform(0.5, 0.9), rng.uniform(6, 12)

    def step(action: str, interest: int, patience: int, firm: str) -> Outcomes:
        if action == "offer":
            signs = (interest + 1) / (7 if firm == "small" else 9)
            return [(signs, None, deal * (1 if firm == "small" else 1.5)), (1 - signs, None, 0)]
        if patience == 0:
            return [(1, None, -1)]
        chance, rise, cost = (warms, 1, -0.1) if action == "chat" else (0.7, 2, -1)
        return [(p, (interest + change, patience - 1, firm), cost) for p, change in ((chance, rise), (1 - chance, 0))]

    return _problem(rng, step, "chat demo offer", 8, 0.2, interest=range(6), patience=range(6), firm=["small", "large"])


def greenhouse(rng: Generator) -> Problem:
    ideal, water, heat = rng.integers(2, 6), rng.uniform(0.1, 0.6), rng.uniform(0.1, 0.8)

    def step(action: str, moisture: int, warmth: int) -> Outcomes:
        reward = 3 - 0.5 * abs(moisture - ideal) - 0.6 * abs(warmth - 3) - {"water": water, "heat": heat}.get(action, 0)
        wetter, warmer = 3 * (action == "water"), {"heat": 2, "vent": -1}.get(action, 0)
        for dries, cools in itertools.product((0, 1), (-1, 0, 1)):
            yield 1 / 6, (moisture + wetter - dries, warmth + warmer - cools), reward

    return _problem(rng, step, "wait water heat vent", 12, rng.uniform(0.5, 1.5), moisture=range(8), warmth=range(6))


def lending(rng: Generator) -> Problem:
    margin, check = rng.uniform(0.8, 1.6), rng.uniform(0.2, 0.6)

    def step(action: str, score: int, debt: int) -> Outcomes:
        fails = (0.75 - 0.07 * score) * (0.4 + 0.2 * debt) * (0.5 if action == "secure" else 1)
        paid = {"refuse": (0, 0), "lend": (margin, -3), "secure": (margin - check, -3 - check)}[action]
        for after in itertools.product(range(10), range(4)):
            yield from (((1 - fails) / 40, after, paid[0]), (fails / 40, after, paid[1]))

    return _problem(rng, step, "refuse lend secure", 10, 0, score=range(10), debt=range(4))


def subscriber(rng: Generator) -> Problem:
    """Advertisements pay now, and drive people away."""
    annoys, gift = rng.uniform(0.5, 0.9), rng.uniform(0.5, 1.5)

    def step(action: str, goodwill: int, plan: str) -> Outcomes:
        leaves = 0.3 * 0.55**goodwill
        reward = (2 if plan == "paid" else 0.5) + {"advert": 1, "gift": -gift, "nothing": 0}[action]
        chance, change = {"advert": (annoys, -1), "gift": (0.8, 2), "nothing": (0.1, 1)}[action]
        yield leaves, None, reward
        yield (1 - leaves) * chance, (goodwill + change, plan), reward
        yield (1 - leaves) * (1 - chance), (goodwill, plan), reward

    return _problem(rng, step, "nothing advert gift", 15, 0.5, goodwill=range(7), plan=["free", "paid"])


TUNING = (machine, queue, triage, ward, tutor, pricing)
HELD_OUT = (fishery, courier, sales, greenhouse, lending, subscriber)
