"""Drawing players from a population, and how they change with experience."""

from contextlib import suppress

import numpy as np

from tipbench.core.errors import InputError
from tipbench.core.jit import kernel
from tipbench.envs.quizbowl.bank import Bank
from tipbench.envs.quizbowl.configurations import SHOWN_COLUMNS
from tipbench.synthetic_humans.decisions.weighing import remember
from tipbench.synthetic_humans.quizbowl.cues import cues_of
from tipbench.synthetic_humans.quizbowl.parameters import Group, PlayerParameters
from tipbench.synthetic_humans.quizbowl.play import N_EXPLANATIONS, PLAYER, Plays, normals, play_questions

TRAITS = 2**40  # the topic of a player's own draws, beyond any question's number


class People(PlayerParameters):
    """A population: crowdworkers and experts."""

    crowd: Group
    experts: Group

    def recruit(self, bank: Bank, seeds: np.ndarray, experts: np.ndarray) -> "SimulatedCohort":
        seeds, experts = np.asarray(seeds, dtype=np.int64), np.asarray(experts, dtype=bool)
        people = np.zeros(len(seeds), PLAYER)
        for group, members in ((self.crowd, ~experts), (self.experts, experts)):
            people[members] = _draw(group, seeds[members])
        return SimulatedCohort(bank, people, experts)


class SimulatedCohort:
    """A cohort, as `envs.quizbowl.session` describes one."""

    def __init__(self, bank: Bank, people: np.ndarray, experts: np.ndarray) -> None:
        self.cues, self.people, self.experts = cues_of(bank), people, experts

    def attempt(
        self, players: np.ndarray, questions: np.ndarray, shown: np.ndarray, after_word: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        words, correct, _ = self._play(players, questions, shown, after_word, self.cues.n_words[questions])
        return words, correct

    def attempt_alone(
        self, players: np.ndarray, questions: np.ndarray, after_word: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        shown = np.zeros((len(players), SHOWN_COLUMNS), bool)
        return self._play(players, questions, shown, after_word, self.cues.n_words[questions], sees_guess=False)[:2]

    def learn(self, players: np.ndarray, questions: np.ndarray, shown: np.ndarray, words: np.ndarray) -> None:
        *_, surprise = self._play(players, questions, shown, words - 1, words)
        _learn(self.people, np.array(players, np.int64), np.array(shown, bool, order="C"), surprise)

    def traits(self) -> np.ndarray:
        """The weightiest first."""
        people = self.people
        traits = {
            "is an expert": self.experts,
            "log ready_at": people["log_ready_at"],
            "caution": people["caution"],
            "trust": self.trust(),
            "log insight, by explanation": np.log(people["insight"] + 0.05),
            "log total effort": np.log(people["effort"].sum(axis=1) + 0.05),
            "first persuasion": people["first_persuasion"],
            "persuasion": people["persuasion"],
            "effort, by explanation": people["effort"],
        }
        return np.column_stack([*traits.values()])

    def traits_on(self, players: np.ndarray, questions: np.ndarray) -> np.ndarray:
        """How much later than usual each is ready on their question's topic."""
        return (self.people["topics"][players] * self.cues.embedding[questions]).sum(axis=1, keepdims=True)

    def trust(self) -> np.ndarray:
        """Each player's, as it stands after their surprises so far."""
        return self.people["trust"] + self.people["trust_rate"] * self.people["surprise"]

    def _play(
        self,
        players: np.ndarray,
        questions: np.ndarray,
        shown: np.ndarray,
        after_word: np.ndarray,
        by_word: np.ndarray,
        sees_guess: bool = True,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        players, questions, after_word, by_word = np.array([players, questions, after_word, by_word], dtype=np.int64)
        plays = Plays(players, questions, np.array(shown, dtype=bool, order="C"), after_word, by_word)
        if plays.shown.shape == (len(players), SHOWN_COLUMNS):
            with suppress(IndexError):
                return play_questions(self.people, self.cues, plays, sees_guess)
        raise InputError("Each row needs a player of this cohort, nine switches, and a word left to read.")


@kernel
def _learn(people: np.ndarray, players: np.ndarray, shown: np.ndarray, surprise: np.ndarray) -> None:
    for row in range(len(players)):
        player = people[players[row]]
        player["surprise"] = remember(player["surprise"], surprise[row], player["memory"])
        for kind in range(N_EXPLANATIONS):
            practice = player["familiarity_rate"] * shown[row, kind]
            player["familiarity"][kind] += practice * (1 - player["familiarity"][kind])


def _draw(group: Group, seeds: np.ndarray) -> np.ndarray:
    unaided, response = group.unaided, group.response
    slowness, caution, trust, effort, *insights = normals(seeds, TRAITS, 4 + N_EXPLANATIONS).T
    people = np.zeros(len(seeds), PLAYER)
    people["seed"] = seeds
    people["log_ready_at"] = np.log(unaided.ready_at) + unaided.player_sd * slowness
    people["caution"] = (
        unaided.caution + unaided.caution_by_slowness * unaided.player_sd * slowness + unaided.caution_sd * caution
    )
    people["trust"] = response.trust + response.trust_sd * trust
    people["insight"] = np.exp(response.insight_sd * np.column_stack(insights)) * response.insight.in_order()
    people["effort"] = np.exp(response.effort_sd * effort[:, None]) * response.effort.in_order()
    for name in ("question_sd", "luck", "caution_slope", "growth"):
        people[name] = getattr(unaided, name)
    for name in ("trust_rate", "persuasion", "first_persuasion", "familiarity", "familiarity_rate"):
        people[name] = getattr(response, name)
    for name, value in response.weighing:
        people[name] = value
    return people
