"""`Explain-v0`: the agent chooses the explanations for one player, question after question."""

from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.utils.seeding import np_random

from tipbench.core.errors import InputError, check_whole, unknown_name
from tipbench.envs.quizbowl.bank import Bank, load_bank
from tipbench.envs.quizbowl.configurations import standard_arms, teaming_arms
from tipbench.envs.quizbowl.context import FEATURES
from tipbench.envs.quizbowl.scoring import win_weight
from tipbench.envs.quizbowl.session import (
    QUESTIONS_PLAYED,
    QuizbowlPopulation,
    Session,
    Split,
    deal_questions,
    split_questions,
)
from tipbench.envs.rendering import RENDER_MODES, checked_mode, text_picture
from tipbench.envs.vector import NativeVectorEnv, Observed, Stepped

MAX_QUESTIONS = 100_000


class EpisodeRules:
    """What the single and the vector environment share: how an episode starts, and one question of it."""

    def __init__(
        self,
        population: QuizbowlPopulation,
        bank: Bank | str = "tfidf",
        group: str = "crowd",
        questions: int | None = None,
        curve: str = "code",
        teaming: bool = False,
        split: Split = "training",
    ) -> None:
        if group not in QUESTIONS_PLAYED:
            raise unknown_name("group", group, QUESTIONS_PLAYED)
        self.length = QUESTIONS_PLAYED[group] if questions is None else questions
        check_whole("questions", self.length, most=MAX_QUESTIONS)
        win_weight(0, curve)  # refuses an unknown curve
        self.population, self.bank, self.group, self.curve = population, load_bank(bank), group, curve
        self.arms, self.pool = teaming_arms() if teaming else standard_arms(), split_questions(self.bank, split)
        self.observation_space = gymnasium.spaces.Box(-1, 1, (len(FEATURES),), np.float32)
        self.action_space: gymnasium.spaces.Discrete = gymnasium.spaces.Discrete(len(self.arms))

    def start(self, rngs: Sequence[np.random.Generator]) -> Session:
        seeds = np.array([rng.integers(2**63) for rng in rngs])
        questions = np.array([deal_questions(self.pool, self.length, rng) for rng in rngs])
        cohort = self.population.recruit(self.bank, seeds, np.full(len(rngs), self.group == "experts"))
        return Session(self.bank, cohort, questions, self.arms, self.curve)

    def step(self, session: Session, players: np.ndarray, arms: np.ndarray) -> tuple[np.ndarray, ...]:
        """Rewards, whether each episode is over, whether each answer was right, and where each buzz came."""
        buzzes, n_words = session.attempt(players, arms), session.n_words(players)
        rewards = session.finish(players, arms, buzzes)
        return rewards, session.history.played[players] == self.length, buzzes.correct, buzzes.words / n_words

    def frame(self, render_mode: str, played: int, arm: int, reward: float, position: float) -> str | np.ndarray:
        """A player's latest question."""
        text = (
            f"Question {played} of {self.length}, with {self.arms.names[arm]}: "
            f"{'right' if reward else 'wrong'} after {position:.0%} of the words, EW {reward:.2f}"
            if played
            else "A new player is waiting for their first question."
        )
        return text if render_mode == "ansi" else text_picture(text, columns=80, rows=3)


class ExplainEnv(gymnasium.Env):
    """An episode is one new player. An action is a row of `configurations`, and the reward is the player's EW."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": RENDER_MODES, "render_fps": 1}  # type: ignore[misc]

    def __init__(self, population: QuizbowlPopulation, render_mode: str | None = None, **settings: Any) -> None:
        self.episodes, self.render_mode = EpisodeRules(population, **settings), checked_mode(render_mode)
        self.observation_space, self.action_space = self.episodes.observation_space, self.episodes.action_space
        self.configurations = self.episodes.arms.configurations.copy()
        self._session: Session | None = None
        self._last = (0, 0.0, 0.0)  # the arm, the reward and the position

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> Observed:
        super().reset(seed=seed)
        self._session = self.episodes.start([self.np_random])
        return _observe(self._session, self._session.everyone)[0], {"correct": False, "position": 0.0}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        session = self._session
        if session is None or session.history.played[0] == self.episodes.length:
            raise gymnasium.error.ResetNeeded("Call reset() before the first step, and after an episode ends.")
        if not self.action_space.contains(action):
            raise InputError(f"An action is a whole number from 0 to {len(self.configurations) - 1}, not {action!r}.")
        results = self.episodes.step(session, session.everyone, np.array([action], dtype=np.int64))
        reward, over, correct, position = (values.item() for values in results)
        self._last = int(action), reward, position
        return _observe(session, session.everyone)[0], reward, over, False, {"correct": correct, "position": position}

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        played = self._session.history.played.item(0) if self._session else 0
        return self.episodes.frame(self.render_mode, played, *self._last)


class ExplainVectorEnv(NativeVectorEnv):
    def __init__(
        self,
        population: QuizbowlPopulation,
        num_envs: int = 1,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **settings: Any,
    ) -> None:
        self.episodes = EpisodeRules(population, **settings)
        spaces = self.episodes.observation_space, self.episodes.action_space
        super().__init__(num_envs, *spaces, render_mode, max_episode_steps)
        self.configurations = self.episodes.arms.configurations.copy()
        self._rngs: dict[int, np.random.Generator] = {}
        # Games that started together share a session: (the session, its players still in use, their games).
        self._batches: list[tuple[Session, np.ndarray, np.ndarray]] = []
        self._over = np.zeros(num_envs, dtype=bool)
        self._last = [(0, 0.0, 0.0)] * num_envs  # each game's arm, reward and position, kept only for rendering

    def restart(self, chosen: np.ndarray, seeds: Sequence[int | None] | None) -> Observed:
        for game in np.flatnonzero(chosen).tolist():
            seed = None if seeds is None else seeds[game]
            if seed is not None or game not in self._rngs:
                self._rngs[game] = np_random(None if seed is None else int(seed))[0]
        self._start(chosen)
        return self._observations(), self._info(np.zeros(self.num_envs, dtype=bool), np.zeros(self.num_envs))

    def advance(self, actions: np.ndarray) -> Stepped:
        restarting = self._over.copy()
        rewards, position, correct = np.zeros(self.num_envs), np.zeros(self.num_envs), np.zeros(self.num_envs, bool)
        for session, players, games in self._batches:
            if not restarting[games[0]]:
                results = self.episodes.step(session, players, actions[games])
                rewards[games], self._over[games], correct[games], position[games] = results
        self._start(restarting)
        if self.render_mode:
            self._last = list(zip(actions.tolist(), rewards.tolist(), position.tolist(), strict=True))
        return self._observations(), rewards, self._over.copy(), np.zeros_like(correct), self._info(correct, position)

    def frame(self, render_mode: str, game: int) -> Any:
        session, players, games = next(batch for batch in self._batches if game in batch[-1])
        return self.episodes.frame(
            render_mode, session.history.played[players[games == game]].item(), *self._last[game]
        )

    def _start(self, chosen: np.ndarray) -> None:
        if not chosen.any():
            return
        self._batches = [
            (session, players[kept], games[kept])
            for session, players, games in self._batches
            if (kept := ~chosen[games]).any()
        ]
        games = np.flatnonzero(chosen)
        session = self.episodes.start([self._rngs[game] for game in games.tolist()])
        self._batches.append((session, session.everyone, games))
        self._over[games] = False

    def _observations(self) -> np.ndarray:
        if len(self._batches) == 1:
            return _observe(*self._batches[0][:2])
        observations = np.empty((self.num_envs, len(FEATURES)), dtype=np.float32)
        for session, players, games in self._batches:
            observations[games] = session.contexts(players)
        return observations

    def _info(self, correct: np.ndarray, position: np.ndarray) -> dict[str, Any]:
        present = np.ones(self.num_envs, dtype=bool)
        return {"correct": correct, "_correct": present, "position": position, "_position": present.copy()}


def _observe(session: Session, players: np.ndarray) -> np.ndarray:
    return session.contexts(players).astype(np.float32)
