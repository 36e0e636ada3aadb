"""What a game supplies to be played in a browser. Consent, resuming, pay and the rest of the export are shared."""

import pkgutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from tipbench.benchmarks.studies.design import Study
from tipbench.benchmarks.studies.games import study_name
from tipbench.core.errors import InputError
from tipbench.envs.decisions.items import Image
from tipbench.play.messages import Action, Draft
from tipbench.play.presence import Presence
from tipbench.play.store import Participant, Store

# By a study's `game`. Its screens are listed in static/main.js.
FLOWS = {
    "kitchen": "tipbench.play.kitchen.flow:KitchenFlow",
    "quizbowl": "tipbench.play.quizbowl.flow:QuizbowlFlow",
    "decisions": "tipbench.play.decisions.flow:DecisionFlow",
}
EDITABLE = {  # these change nothing in the games, so they may be edited after people have played
    "title",
    "consent",
    "completion_code",
    "completion_url",
    "population",
    "dropout",
    "cohort",
    "format_version",
}

View = dict[str, Any]
GameStudy = TypeVar("GameStudy", bound=Study)


class Flow(Generic[GameStudy]):
    """One game's way through a study, from the stage `instructions` to `enrolment.finish`.

    A game must give `actions`, `act`, `view` and `write_log`. The rest is for those that need it.
    """

    actions: ClassVar[tuple[type[Action], ...]]  # the moves that its page may send
    reported: ClassVar[Sequence[str]] = ()  # keys of a participant's state that go into participants.csv
    live_stages: ClassVar[Sequence[str]] = ()  # in which it matters, by the second, who is there

    def __init__(self, store: Store, study: GameStudy, casual: bool, presence: Presence) -> None:
        self.store, self.study, self.casual, self.presence = store, study, casual, presence

    def act(self, person: Participant, action: Action) -> None:
        """Make the move and save what it changes, or raise RefusedError. It runs in one transaction."""
        raise NotImplementedError

    def view(self, person: Participant) -> View:
        """All that the participant may know now, and no more."""
        raise NotImplementedError

    @staticmethod
    def write_log(store: Store, people: Sequence[Participant], statuses: Mapping[str, str], path: Path) -> bool:
        """Write these people's play, unless there is none yet. `statuses` is by pseudonym."""
        raise NotImplementedError

    @classmethod
    def playable(cls, study: GameStudy, source: str, bank: str | None) -> GameStudy:
        """The study as it will be served, or an InputError that says why people couldn't play it."""
        if bank:
            raise InputError(f"{source}: --bank is for Quizbowl, and this is {study_name(study.game)}.")
        return study

    @classmethod
    def design(cls, study: GameStudy) -> dict[str, Any]:
        """What can't change once someone has joined. Put a file's hash for its path, so that its folder may move."""
        return study.model_dump(mode="json", exclude=EDITABLE)

    @staticmethod
    def casual_studies(**options: Any) -> dict[str, Study]:
        """What `tipbench play` offers of this game when it is given no study, by name."""
        return {}

    def menu(self) -> View:
        """The choices in casual play."""
        return {}

    async def prepare(self, person: Participant, action: Action) -> None:
        """Wait for anything slow that the move needs. Here, unlike in `act`, other people's moves go ahead."""

    def take_draft(self, person: Participant, draft: Draft) -> list[str]:
        """Note what they have typed so far, and return its completions."""
        return []

    def image(self, person: Participant, name: str) -> Image | None:
        """The image that goes by this name on their screen now, if any does."""
        return None

    def pass_time(self, seconds: float) -> None:
        """Let the game's clocks run."""

    def reload(self) -> None:
        """Drop what is held in memory, which may be ahead of the database after a failure."""


def flow_of(game: str) -> type[Flow]:
    return pkgutil.resolve_name(FLOWS[game])
