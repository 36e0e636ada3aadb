"""What a person sees when it is their move: as numbers or as plain text, one at a time or in a batch."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tipbench.core.errors import InputError
from tipbench.core.seeding import rng_for
from tipbench.core.tables import fold
from tipbench.envs.kitchen.advice import Advice, Shown, tips_in
from tipbench.envs.kitchen.game import Game
from tipbench.envs.kitchen.render import as_text
from tipbench.envs.kitchen.results import Results
from tipbench.envs.kitchen.rules import HANDOVER_TICKS, NEXT_TICK
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.states import action_masks, observe, take_states
from tipbench.envs.kitchen.tip_view import TipTable, with_tips

TRAITS = 8
TRIES = 3  # at one move, for someone who answers in text
_NUMBERED = re.compile(r"\W*(?:(?:move|answer|action)\W*)?(?<!-)(\d{1,9})(?:\W*|[.:)]\W+(.*))", re.IGNORECASE)


class BadMoveError(InputError):
    def __init__(self, message: str, problem: str) -> None:
        super().__init__(message)
        self.problem = problem

    def __reduce__(self) -> tuple:
        return InputError, (str(self),)


class OfferedJob(NamedTuple):
    worker: str
    subtask: str
    ticks: int  # of work


@dataclass
class RoundInPlay:
    """One round of a cohort. Each array has a row a person."""

    scenario: Scenario
    seed: int
    advice: Shown
    traits: np.ndarray
    past: Sequence[Results]
    memories: dict[int, dict[str, Any]]
    still_waiting: np.ndarray
    rngs: dict[int, np.random.Generator] = field(default_factory=dict)
    problems: dict[int, list[str]] = field(default_factory=dict)  # with each person's replies for the move in hand

    @functools.cached_property
    def tips(self) -> TipTable:
        return TipTable.of(self.scenario, self.advice)


class Sights:
    """Everyone who has a choice to make. Each array has a row for each of them. Iterate for one `Sight` at a time."""

    def __init__(
        self, shared: RoundInPlay, people: np.ndarray, states: np.ndarray, counts: np.ndarray, turn: int
    ) -> None:
        self._shared, self._turn = shared, turn
        self.scenario = shared.scenario
        self.round = len(shared.past) + 1
        self.past = shared.past  # the cohort's earlier rounds, whose rows `people` picks out
        self.people = people  # their numbers in the cohort
        self.states = states  # as the solver takes them
        self.counts = counts  # (people, workers, subtasks): the jobs given out so far in this game
        self.still_waiting = shared.still_waiting[people]  # their last move was to wait, and no job has finished since
        self.masks = action_masks(self.scenario, states)  # bool (people, actions): the legal moves
        self.masks.flags.writeable = False  # the answers are checked against them

    def __len__(self) -> int:
        return len(self.people)

    def __iter__(self) -> Iterator["Sight"]:
        return iter(self.each)

    @functools.cached_property
    def each(self) -> list["Sight"]:
        return [Sight(self, row) for row in range(len(self))]

    @property
    def prompted(self) -> bool:
        return any(sight.prompt for sight in vars(self).get("each", ()))

    def take(self, rows: np.ndarray) -> "Sights":
        return Sights(self._shared, self.people[rows], take_states(self.states, rows), self.counts[rows], self._turn)

    @functools.cached_property
    def observations(self) -> np.ndarray:
        """Those of Kitchen-v0 with `show_tip=True`."""
        return with_tips(self.scenario, observe(self.scenario, self.states), self.tips, self.counts)

    @functools.cached_property
    def advice(self) -> np.ndarray:
        """What each has in mind: None, a tip or two tips."""
        return self._shared.advice.by_person()[self.people]

    @functools.cached_property
    def tips(self) -> TipTable:
        """The same, as arrays."""
        return self._shared.tips.take(self.people)

    @functools.cached_property
    def traits(self) -> np.ndarray:
        """(people, TRAITS): uniform draws from 0 to 1, which are a person's for life."""
        return self._shared.traits[self.people]

    @functools.cached_property
    def luck(self) -> np.ndarray:
        """A uniform draw each, for this move. It doesn't depend on who else is still playing."""
        rng = rng_for("luck of a move", self._shared.seed, self.round, self._turn)
        return rng.random(len(self._shared.traits))[self.people]

    def sample(self, log_odds: np.ndarray) -> np.ndarray:
        """A legal move each, drawn with `luck` from the softmax of `log_odds` (people, actions)."""
        log_odds = np.where(self.masks, log_odds, -np.inf)
        best = log_odds.max(axis=1, keepdims=True)
        if not np.isfinite(best).all():
            raise InputError("To sample a move, the log-odds need a finite best among the legal moves, and no NaN.")
        totals = np.exp(log_odds - best).cumsum(axis=1)
        return (totals <= self.luck[:, None] * totals[:, -1:]).sum(axis=1)


class Sight:
    """What one person sees."""

    def __init__(self, sights: Sights, row: int) -> None:
        self._sights, self._row = sights, row
        self.scenario, self.round, self.person = sights.scenario, sights.round, int(sights.people[row])
        self.advice: Advice = sights.advice[row]
        self.counts: np.ndarray = sights.counts[row]
        self.traits: np.ndarray = sights.traits[row]

    @property
    def observation(self) -> np.ndarray:
        return self._sights.observations[self._row]

    @property
    def mask(self) -> np.ndarray:
        return self._sights.masks[self._row]

    @functools.cached_property
    def legal(self) -> list[int]:
        """The legal actions of Kitchen-v0. The first, 0, waits a tick, and there is always another."""
        return self.mask.nonzero()[0].tolist()

    @property
    def past_ticks(self) -> list[int]:
        return [int(results.ticks[self.person]) for results in self._sights.past]

    @property
    def memory(self) -> dict[str, Any]:
        """This person's own, to keep anything in from move to move and round to round."""
        return self._sights._shared.memories.setdefault(self.person, {})

    @property
    def rng(self) -> np.random.Generator:
        """This person's own, for this round."""
        shared = self._sights._shared
        if self.person not in shared.rngs:
            shared.rngs[self.person] = rng_for("a person's luck", shared.seed, self.round, self.person)
        return shared.rngs[self.person]

    @functools.cached_property
    def game(self) -> Game:
        return Game(self.scenario, self._sights.states[self._row : self._row + 1])

    @property
    def tried(self) -> np.ndarray:
        """bool (workers, subtasks): the times that they have learned, in any round, by giving out that job."""
        games = [
            (self.scenario, self.counts),
            *((past.scenario, past.counts[self.person]) for past in self._sights.past),
        ]
        known = {_skill(kitchen, *pair) for kitchen, counts in games for pair in np.argwhere(counts)}
        return np.reshape(
            [_skill(self.scenario, *pair) in known for pair in np.ndindex(self.counts.shape)], self.counts.shape
        )

    @property
    def problems(self) -> list[str]:
        """What was wrong with each of their earlier replies for this move."""
        return self._sights._shared.problems.get(self.person, [])

    def job(self, action: int) -> OfferedJob:
        """What an action other than 0 gives out."""
        (worker, _, subtask), scenario = self._place(action), self.scenario
        return OfferedJob(scenario.workers[worker], scenario.subtasks[subtask], scenario.times[worker][subtask])

    def breaks_tip(self, action: int) -> bool:
        """Whether the move would put a count tip out of reach."""
        if action == NEXT_TICK:
            return False
        worker, _, subtask = self._place(action)
        return any(tip.breaks(self.scenario, self.counts, worker, subtask) for tip in tips_in(self.advice))

    @functools.cached_property
    def options(self) -> dict[int, str]:
        """Each legal move in words."""
        options, orders = {NEXT_TICK: "wait"}, self.game.open_orders
        for action in self.legal[1:]:
            worker, subtask, _ = self.job(action)
            options[action] = f"{worker}: {subtask} order {orders[self._place(action)[1]]}"
        return options

    @functools.cached_property
    def text(self) -> str:
        """What a participant sees, as a prompt that needs nothing else. A time that isn't `tried` is hidden."""
        scenario = self.scenario
        recipe = ", ".join(
            f"{subtask} (typically {round(typical, 1):g} ticks"
            + (f", after {' and '.join(scenario.subtasks[need] for need in needs)})" if needs else ")")
            for subtask, typical, needs in zip(scenario.subtasks, scenario.typical, scenario.prerequisites, strict=True)
        )
        given = ", ".join(
            f"{scenario.workers[worker]} {scenario.subtasks[subtask]} ×{self.counts[worker, subtask]}"
            for worker, subtask in np.argwhere(self.counts)
        )
        lines = [
            f"You run a kitchen. Finish all orders in as few ticks as you can. Each needs: {recipe}.",
            f"Up to {scenario.slots} orders are open at once. The game stops at tick {scenario.time_limit}.",
            "Workers may be faster or slower than typical. You learn a worker's time by giving them that job.",
            f"A job takes the ticks in its worker's brackets (? if unknown), and {HANDOVER_TICKS} more to hand over.",
            "Giving out a job takes no time, and can't be undone. Waiting lets one tick pass.",
            *([f"Ticks that your earlier games took: {str(self.past_ticks)[1:-1]}."] if self.round > 1 else []),
            "",
            as_text(self.game, self.tried).removeprefix(f"{scenario.name}: "),  # a name may give a hint
            f"Jobs given out so far: {given or 'none'}.",
            *([f"Tip: {self.advice.text}"] if self.advice else []),
            *(f"Your reply {number} of {TRIES} {problem}." for number, problem in enumerate(self.problems, start=1)),
            "",
            "Your moves:",
            *(f"{action}. {words}" for action, words in self.options.items()),
            "Answer with the number of one move, alone on the last line.",
        ]
        return "\n".join(lines)

    @property
    def prompt(self) -> str | None:
        """The `text`, if it has been read."""
        return vars(self).get("text")

    def read(self, move: object) -> int:
        """The action that `move` names: a number, or text whose last line is a move's number, its words or both."""
        if isinstance(move, str):
            line = (move.strip().splitlines() or [""])[-1]
            by_words = {fold(words): action for action, words in self.options.items()}
            numbered = _NUMBERED.fullmatch(line)
            words = fold(((numbered[2] or "") if numbered else line).strip(" .!*`'\""))
            action = int(numbered[1]) if numbered else by_words.get(words)
            if by_words.get(words, action) != action:
                raise self._refusal(move, "gives one move's number and another's words")
        else:
            number = np.asarray(move if hasattr(move, "__array__") or isinstance(move, int) else None)
            action = number.item() if number.size == 1 and number.dtype.kind in "iu" else None
        if action is None:
            raise self._refusal(move, "is neither a whole number nor a move's words")
        if action not in self.legal:
            raise self._refusal(move, "isn't legal now")
        return action

    def _place(self, action: int) -> tuple[int, int, int]:
        if not NEXT_TICK < action < self.scenario.n_actions:
            raise InputError(f"The actions that give out a job are 1 to {self.scenario.n_actions - 1}, not {action}.")
        rest, subtask = divmod(action - 1, len(self.scenario.subtasks))
        return *divmod(rest, self.scenario.slots), subtask

    def _refusal(self, move: object, why: str) -> BadMoveError:
        shown = repr(move.item() if isinstance(move, np.generic) else move)
        legal = "; ".join(f"{action} ({words})" for action, words in self.options.items())
        return BadMoveError(
            f"The move {shown if len(shown) < 70 else '…' + shown[-60:]} {why} (round {self.round}, "
            f"tick {self.game.tick} of {self.scenario.name}). The legal moves are {legal}.",
            why,
        )


def _skill(scenario: Scenario, worker: int, subtask: int) -> tuple[str, str, int]:
    """With the time in it, a namesake in another kitchen stays unknown."""
    return scenario.workers[worker], scenario.subtasks[subtask], scenario.times[worker][subtask]
