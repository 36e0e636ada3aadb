"""What a learner is given, and what the built-in ones share: checked settings, the cache, and a seeded torch."""

import dataclasses
import hashlib
import importlib.util
import io
import itertools
import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stderr
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import ConfigDict, Field

from tipbench.core.cache import cached_arrays
from tipbench.core.errors import InputError, require
from tipbench.core.global_generators import restoring_globals
from tipbench.core.seeding import derive_seed
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.scenario import Scenario

CHECKED = ConfigDict(extra="forbid", allow_inf_nan=False)
Count = Annotated[int, Field(ge=1, le=10**9)]
Size = Annotated[int, Field(ge=1, le=2**16)]
Widths = Annotated[tuple[Annotated[int, Field(ge=1, le=4096)], ...], Field(min_length=1, max_length=8)]
Rate = Annotated[float, Field(gt=0, le=1)]
Share = Annotated[float, Field(ge=0, le=1)]
MAX_ACTIONS, MAX_ASSIGNMENTS = 2500, 1000
NEVER = -1e4  # the value of a choice that isn't offered
Arrays = dict[str, np.ndarray]


def report_nothing(done: float, **numbers: float) -> None:
    pass


@dataclasses.dataclass(frozen=True)
class Training:
    """All that a learner is given."""

    scenario: Scenario
    seed: int = 0
    games: Games | None = None  # people's, for those that learn offline
    device: str = "cpu"
    report: Callable[..., None] = report_nothing  # takes the share done, from 0 to 1, and any named numbers


class Learner:
    """A built-in learner: a dataclass of settings, whose result is cached."""

    libraries: ClassVar[tuple[str, ...]] = ("torch",)

    def __post_init__(self) -> None:
        for library in self.libraries:
            if importlib.util.find_spec(library) is None:  # importing it would cost seconds that a cached run saves
                require(library, "rl")

    def cached(self, training: Training, learn: Callable[[Training], Arrays], *inputs: object) -> Arrays:
        """`learn(training)` and the CPU `seconds` that it took, once for each scenario, settings, seed and `inputs`."""
        scenario = training.scenario
        if scenario.n_actions > MAX_ACTIONS or scenario.n_assignments > MAX_ASSIGNMENTS:
            raise InputError(
                f"{scenario.name} is too large to learn: the limits are {MAX_ACTIONS:,} for workers × open orders × "
                f"subtasks, and {MAX_ASSIGNMENTS:,} for orders × subtasks."
            )

        history: list[dict[str, float]] = []

        def report(done: float, **numbers: float) -> None:
            history.append({"done": done, **numbers})
            training.report(done, **numbers)

        def timed() -> Arrays:
            for library in self.libraries:
                require_quietly(library)
            with seeded_torch(seed_of(training), training.device) if "torch" in self.libraries else nullcontext():
                started = time.process_time()
                learned = learn(dataclasses.replace(training, report=report))
            return learned | {
                "seconds": np.array(time.process_time() - started),
                "history": np.array(json.dumps(history)),
            }

        settings = type(self).__name__, dataclasses.asdict(self)  # type: ignore[call-overload]
        key = settings, scenario.fingerprint, training.seed, training.device, inputs
        arrays = cached_arrays("learned", key, timed, uses=[type(self), learn])
        for entry in [] if history else json.loads(str(arrays["history"])):  # a cached run has the same curves
            training.report(**entry)
        return arrays


def require_quietly(library: str) -> Any:
    """d3rlpy and Stable-Baselines3 import the old `gym`, which prints advice that doesn't apply here."""
    with redirect_stderr(io.StringIO()):
        return require(library, "rl")


def seed_of(training: Training) -> int:
    return derive_seed("learner", training.seed)


def hash_arrays(*arrays: np.ndarray) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(array.tobytes()).digest() for array in arrays)).hexdigest()


def logged_games(training: Training, name: str) -> Games:
    if training.games is None or not training.games.counts.any():
        raise InputError(f"`{name}` learns from logged games, and was given none with a move in it.")
    if training.games.scenario != training.scenario:
        raise InputError(f"`{name}` was given games from {training.games.scenario.name}, not {training.scenario.name}.")
    return training.games


def torch_network(sizes: Sequence[int], device: str) -> Any:
    """Linear layers with ReLU between them, as `core.networks.forward` runs them."""
    from torch import nn

    parts = [part for pair in itertools.pairwise(sizes) for part in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*parts[:-1]).to(device)


def adam(network: Any, rate: float) -> Any:
    import torch

    return torch.optim.Adam(network.parameters(), rate, fused=True)


def set_rate(optimizer: Any, rate: float) -> None:
    for group in optimizer.param_groups:
        group["lr"] = rate


@contextmanager
def seeded_torch(seed: int, device: str = "cpu") -> Iterator[None]:
    """The libraries draw from global generators, so seed those, and give the caller's back afterwards."""
    import torch

    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"torch can't use the device {device!r}: {cause}") from error
    torch.optim.Adam([torch.zeros(1)])  # the first one imports much more of torch, which isn't training time
    threads, validating = torch.get_num_threads(), torch.distributions.Distribution._validate_args
    with restoring_globals(), torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.set_num_threads(1)  # these networks gain nothing from more, and the result would depend on the number
        torch.distributions.Distribution.set_default_validate_args(False)
        torch.manual_seed(seed)
        try:
            yield
        finally:
            torch.set_num_threads(threads)
            torch.distributions.Distribution.set_default_validate_args(validating)
