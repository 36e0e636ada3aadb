"""Who gives a decisions task's final answers: the log's own people, or a fitted file's."""

from pathlib import Path

from tipbench.core.errors import InputError
from tipbench.core.plugins import Registry
from tipbench.synthetic_humans.decisions.people import AdviceTakers, load_people

REPLAY = "replay"
DESCRIPTIONS = {REPLAY: "the log's own people, so that every reward really happened"}


def load_advice_takers(population: str | Path | AdviceTakers) -> AdviceTakers | None:
    """None for `replay`."""
    if isinstance(population, AdviceTakers):
        return population
    if population == REPLAY:
        return None
    if isinstance(population, str) and ":" in population and not Path(population).suffix:  # one that is in memory
        found = Registry("population", "tipbench.decision_populations", {}).load(population)
        if isinstance(found, AdviceTakers):
            return found
    if not isinstance(population, str | Path) or not (Path(population).suffix == ".toml" or Path(population).is_file()):
        raise InputError(
            f"A task on a decision log takes the population {REPLAY!r}, or a file from `tipbench fit LOG`, "
            f"not {population!r}."
        )
    return load_people(population)
