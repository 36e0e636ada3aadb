"""`Coach-v0`: an episode is one person, and an action is their next advice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

import gymnasium
import numpy as np

from tipbench.core.errors import InputError, check_whole
from tipbench.core.seeding import derive_seed
from tipbench.envs.kitchen.advice import Shown
from tipbench.envs.kitchen.coach_view import advice_menu, observe_people, person_space
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.histories import Histories
from tipbench.envs.kitchen.results import Results
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.rendering import RENDER_MODES, text_picture
from tipbench.envs.vector import NativeVectorEnv, Observed, Stepped

UNAIDED_ROUNDS, COACHED_ROUNDS, MOST_ROUNDS = 2, 4, 100


class LiveCohort(Protocol):
    """People who play a round at a time."""

    players: int
    shown: list[Shown]
    results: list[Results]

    def step(self, scenario: Scenario, advice: Shown) -> Results: ...
    def games(self) -> list[Games]: ...


@dataclass(frozen=True, eq=False)
class Course:
    """A kitchen, a supply of people, and the rounds that they play."""

    scenario: Scenario
    recruit: Callable[..., LiveCohort]  # (players, seed, record=False)
    unaided_rounds: int = UNAIDED_ROUNDS
    coached_rounds: int = COACHED_ROUNDS

    def __post_init__(self) -> None:
        check_whole("unaided_rounds", self.unaided_rounds, most=MOST_ROUNDS)
        check_whole("coached_rounds", self.coached_rounds, most=MOST_ROUNDS)

    def start(self, players: int, seed: int, record: bool = False) -> LiveCohort:
        """People who have played their unaided rounds."""
        people = self.recruit(players, seed, record=record)
        for _ in range(self.unaided_rounds):
            people.step(self.scenario, Shown.to_all(None, players))
        return people


class _Group(NamedTuple):
    """Games whose people are simulated together."""

    people: LiveCohort
    places: np.ndarray  # among those people
    games: np.ndarray


class CoachVectorEnv(NativeVectorEnv):
    """The reward is the ticks of the round before, less those of this one. So the return is how much faster the last
    round was than the last unaided one.

    People are drawn `batch` at a time, and a seed names a batch and a place in it. That is how game i can match the
    single environment with `seed + i`, and still be simulated along with its neighbours.
    """

    def __init__(
        self,
        course: Course,
        num_envs: int = 1,
        batch: int = 1,
        pairs: bool = False,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
    ) -> None:
        check_whole("batch", batch)
        self.course, self.scenario, self.menu = course, course.scenario, advice_menu(course.scenario, pairs)
        spaces = person_space(self.scenario), gymnasium.spaces.Discrete(len(self.menu))
        super().__init__(num_envs, *spaces, render_mode, max_episode_steps)
        self._batch, self._groups = int(batch), list[_Group]()
        first = int(self.np_random.integers(2**32)) * self._batch
        self._seeds, self._episodes = list(range(first, first + num_envs)), [0] * num_envs
        self._observations = np.zeros((num_envs, *spaces[0].shape), np.float32)
        self._ticks, self.rounds_left = np.zeros((2, num_envs), np.int64)

    def restart(self, chosen: np.ndarray, seeds: Sequence[int | None] | None) -> Observed:
        self._groups = [
            _Group(people, places[kept], games[kept])
            for people, places, games in self._groups
            if (kept := ~chosen[games]).any()
        ]
        batches: dict[tuple[int, int, int], list[tuple[int, int]]] = {}
        twins: dict[tuple[int, int], int] = {}  # games with the same seed need a copy of that person each
        for game in np.flatnonzero(chosen).tolist():
            if seeds is not None and (seed := seeds[game]) is not None:
                self._seeds[game], self._episodes[game] = int(seed), 0
            person = self._seeds[game], self._episodes[game]
            twins[person] = twins.get(person, 0) + 1
            number, place = divmod(person[0], self._batch)
            batches.setdefault((number, person[1], twins[person]), []).append((place, game))
            self._episodes[game] += 1
        self.rounds_left[chosen] = self.course.coached_rounds
        for (number, episode, _), members in batches.items():
            people = self.course.start(self._batch, derive_seed("coached people", number, episode))
            self._groups.append(_Group(people, *np.array(members).T))
            self._look_at(self._groups[-1])
        return self._observations.copy(), self._info()

    def advance(self, actions: np.ndarray) -> Stepped:
        restarting, before = self.rounds_left == 0, self._ticks.copy()
        for group in self._groups:
            if not restarting[group.games[0]]:
                choice = np.zeros(self._batch, np.intp)
                choice[group.places] = actions[group.games]
                group.people.step(self.scenario, Shown(self.menu, choice))
                self.rounds_left[group.games] -= 1
                self._look_at(group)
        rewards = (before - self._ticks).astype(float)
        observations, info = self.restart(restarting, None)
        return observations, rewards, self.rounds_left == 0, np.zeros(self.num_envs, bool), info

    def frame(self, render_mode: str, game: int) -> Any:
        people, places, games = next(group for group in self._groups if game in group.games)
        place = places[games == game].item()
        lines = [f"One person in {self.scenario.name}. Coached rounds left: {self.rounds_left[game]}", ""]
        for number, (results, shown) in enumerate(zip(people.results, people.shown, strict=True), start=1):
            line = f"round {number}: {results.ticks[place]:>3} ticks, "
            if advice := shown.menu[shown.choice[place]]:
                lines.append(line + f"{advice} ({'met' if advice.matches(results)[place] else 'not met'})")
            else:
                lines.append(line + "no advice")
        text, rounds = "\n".join(lines) + "\n", self.course.unaided_rounds + self.course.coached_rounds
        return text if render_mode == "ansi" else text_picture(text, columns=80, rows=rounds + 3)

    def _look_at(self, group: _Group) -> None:
        histories = Histories.of_rounds(group.people.results, group.people.shown).take(group.places)
        self._observations[group.games] = observe_people(histories, self.rounds_left[group.games])
        self._ticks[group.games] = histories.ticks[:, -1]

    def _info(self) -> dict[str, Any]:
        return {"ticks": self._ticks.copy(), "_ticks": np.ones(self.num_envs, bool)}


class CoachEnv(gymnasium.Env):
    """One game of `CoachVectorEnv`. Action a shows `menu[a]`."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": RENDER_MODES, "render_fps": 1}  # type: ignore[misc]

    def __init__(self, course: Course, batch: int = 1, pairs: bool = False, render_mode: str | None = None) -> None:
        self._one = one = CoachVectorEnv(course, 1, batch, pairs, render_mode)
        self.scenario, self.menu, self.render_mode = one.scenario, one.menu, one.render_mode
        self.observation_space, self.action_space = one.single_observation_space, one.single_action_space

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> Observed:
        super().reset(seed=seed)
        observations, info = self._one.reset(seed=seed)
        return observations[0], {"ticks": info["ticks"].item()}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._one.rounds_left[0]:
            raise gymnasium.error.ResetNeeded("Call reset() before the first step, and after an episode ends.")
        if not self.action_space.contains(action):
            raise InputError(f"An action is a whole number from 0 to {len(self.menu) - 1}, not {action!r}.")
        observations, rewards, over, _, info = self._one.step(np.array([action], np.int64))
        return observations[0], rewards.item(), over.item(), False, {"ticks": info["ticks"].item()}

    def render(self) -> Any:
        frames = self._one.render()
        return frames[0] if frames else None
