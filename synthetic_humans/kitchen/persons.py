"""A population from one small class, which maps what a person sees to their move.

The class has `move(sight)`, or `moves(sights)` to answer for a batch. One object answers for everyone.
Someone who reads or answers in text, as a language model does, is asked again if their reply names no legal move.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from tipbench.core.errors import InputError
from tipbench.core.jit import kernel
from tipbench.core.seeding import rng_for
from tipbench.core.transcripts import transcribe
from tipbench.envs.kitchen.advice import Shown, parse_advice, tips_in
from tipbench.envs.kitchen.results import REPLIES, ResultArrays, Results, in_order, note_move
from tipbench.envs.kitchen.rules import NEXT_TICK, advance, assign, assignment_of, is_finished, is_over, offers_choice
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.states import initial_states, take_states
from tipbench.envs.kitchen.tips import Tip
from tipbench.synthetic_humans.kitchen.attention import Audience
from tipbench.synthetic_humans.kitchen.sights import TRAITS, TRIES, BadMoveError, RoundInPlay, Sight, Sights
from tipbench.synthetic_humans.kitchen.stepping import LiveCohort, SteppedPopulation


def is_person(plugin: object) -> bool:
    return any(callable(getattr(plugin, method, None)) for method in ("move", "moves"))


class PersonPopulation(SteppedPopulation):
    looks_ahead = False

    def __init__(self, person: Any) -> None:
        self.person = person

    def __deepcopy__(self, memo: dict) -> "PersonPopulation":
        return self  # it may hold a large model or a connection, and what people remember is the cohort's

    def start(self, players: int, seed: int, *, record: bool = False) -> LiveCohort:
        return _Persons(self, players, seed, record)

    def moves(self, sights: Sights) -> Any:
        """An answer for each, not yet read."""
        if not callable(getattr(self.person, "moves", None)):
            return [self.person.move(sight) for sight in sights]
        answer = self.person.moves(sights)
        if isinstance(answer, str | Mapping) or not np.iterable(answer):
            raise InputError(f"moves() must return a list with a move for each person, not {answer!r:.60}.")
        moves: Any = np.asarray(answer) if hasattr(answer, "__array__") else list(answer)
        if len(moves) != len(sights):
            raise InputError(f"moves() must return a move for each of {len(sights):,} people, not {len(moves):,}.")
        return moves


def reply_notes(counts: Mapping[str, int]) -> list[str]:
    """Of what `count_replies` returns."""
    if not counts:
        return []
    replies, unusable, drawn = (counts[name] for name in REPLIES.names or ())
    return [
        f"{unusable:,} of {replies:,} replies named no legal move. After {TRIES} such replies in a row a move is drawn "
        f"at random, as {drawn:,} of {replies - unusable + drawn:,} moves were."
    ]


def fallback_warnings(counts: Mapping[str, int]) -> list[str]:
    """For a cell, in words that are the same in all."""
    warning = (
        "Some of these people's replies named no legal move, so moves were drawn at random for them, and the scores "
        "are partly those of random play. results.csv counts them in fallback_moves."
    )
    return [warning] if counts.get("fallback_moves") else []


class _Persons(LiveCohort):
    def __init__(self, population: PersonPopulation, players: int, seed: int, record: bool) -> None:
        super().__init__(players, seed, record)
        self.population, self.traits = population, rng_for("traits", seed).random((players, TRAITS))
        self.memories: dict[int, dict[str, Any]] = {}

    def play_round(self, scenario: Scenario, audiences: Mapping[Tip, Audience]) -> Results:
        advice = self._in_mind(audiences)
        waiting = np.zeros(self.players, bool)
        shared = RoundInPlay(scenario, self.seed, advice, self.traits, tuple(self.results), self.memories, waiting)
        results, states = Results.blank(scenario, self.players, self.record), initial_states(scenario, self.players)
        people, turn, replies = np.arange(self.players), 0, np.zeros(self.players, REPLIES)
        while len(people):
            sights = Sights(shared, people.copy(), take_states(states, people), results.counts[people], turn)
            job_ends = (sights.states["busy_for"][:, : len(scenario.workers)] == 1).any(axis=1)
            actions = self._actions(sights, shared, replies)
            waiting[people] = (actions == NEXT_TICK) & ~job_ends
            playing = _take_turn(scenario.rules, states, people, actions, results.arrays)
            people, turn = people[playing], turn + 1
        results.moves[:] = in_order(results.moves)
        return dataclasses.replace(results, replies=replies)

    def _actions(self, sights: Sights, shared: RoundInPlay, replies: np.ndarray) -> np.ndarray:
        """A legal action for each. A bad move is the plug-in's error, unless it is text or answers a prompt."""
        moves = self.population.moves(sights)
        if isinstance(moves, np.ndarray) and moves.ndim == 1 and moves.dtype.kind in "iu" and not sights.prompted:
            known = moves.astype(np.int64).clip(0, sights.scenario.n_actions - 1)
            for row in np.flatnonzero((known != moves) | ~sights.masks[np.arange(len(moves)), known]).tolist():
                Sight(sights, row).read(moves[row])
            return known
        actions, again, lines = np.zeros(len(sights), np.int64), [], []
        for row, (sight, move) in enumerate(zip(sights, moves, strict=True)):
            if not (isinstance(move, str) or sight.prompt):
                actions[row] = sight.read(move)
                continue
            lines.append(line := self._read_reply(sight, move))
            replies["replies"][sight.person] += 1
            replies["unusable_replies"][sight.person] += bool(line["problem"])
            replies["fallback_moves"][sight.person] += line["fallback"]
            if line["action"] is None:
                shared.problems[sight.person] = [*sight.problems, line["problem"]]
                again.append(row)
            else:
                actions[row] = line["action"]
        transcribe(lines)
        if again:
            actions[again] = self._actions(sights.take(np.array(again)), shared, replies)
        shared.problems.clear()
        return actions

    def _read_reply(self, sight: Sight, reply: object) -> dict[str, Any]:
        """Its line of the transcript, whose `action` is None if they are to be asked again."""
        action, problem, attempt = None, None, len(sight.problems) + 1
        try:
            action = sight.read(reply)
        except BadMoveError as error:
            problem = error.problem
        if falls_back := action is None and attempt == TRIES:
            action = int(sight.rng.choice(sight.legal))
        return {
            "scenario": sight.scenario.name,
            "cohort": self.seed,
            "tip": str(sight.advice or "none"),
            "person": sight.person,
            "round": sight.round,
            "tick": sight.game.tick,
            "attempt": attempt,
            "prompt": sight.prompt,
            "reply": str(reply),
            "problem": problem,
            "action": action,
            "fallback": falls_back,
        }

    def _in_mind(self, audiences: Mapping[Tip, Audience]) -> Shown:
        """Each person's advice, less any tip that they overlook."""
        shown, menu, choice = self.shown[-1], [], 4 * self.shown[-1].choice
        for number, advice in enumerate(shown.menu):
            tips = tips_in(advice)
            menu += [parse_advice(kept) for kept in ((), tips[:1], tips[1:], tips)]
            for place, tip in enumerate(tips):
                choice += ((shown.choice == number) & audiences[tip].heeding) << place
        return Shown(menu, choice)


@kernel
def _take_turn(
    all_rules: np.ndarray, states: np.ndarray, people: np.ndarray, actions: np.ndarray, out: ResultArrays
) -> np.ndarray:
    """Make each person's legal move, and let time pass until they have a choice. Returns who is still playing."""
    rules, playing = all_rules[0], np.empty(len(people), np.bool_)
    for row in range(len(people)):
        person = people[row]
        state = states[person]
        if actions[row] == NEXT_TICK:
            out.left_idle[person] = True
            advance(rules, state, 1)
        else:
            worker, slot, subtask = assignment_of(rules, actions[row])
            if out.moves.shape[1]:
                note_move(state, worker, slot, subtask, out.moves[person, out.counts[person].sum()])
            out.counts[person, worker, subtask] += 1
            assign(rules, state, worker, slot, subtask)
        while not (is_over(rules, state) or offers_choice(rules, state)):
            advance(rules, state, 1)
        playing[row] = not is_over(rules, state)
        out.ticks[person], out.finished[person] = state["tick"], is_finished(state)
    return playing
