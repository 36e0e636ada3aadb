"""What a selector provides, and the guard around it, which checks what goes in and comes out, and hands over copies.

A selector needs no base class. It is made as `Name(configurations=..., n_players=..., n_features=..., seed=...,
**settings)`. In every method `players` and `arms` are int (n,), `contexts` is float (n, n_features) and `rewards` is
float (n,). A player may repeat. Only `select` and `update` are needed; `CheckedSelector` describes the others.
"""

import inspect
import io
import json
import numbers
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tipbench.agents.selectors.defaults import FIRST_DEFAULTS, tuned_defaults
from tipbench.core.errors import InputError
from tipbench.core.files import replacing
from tipbench.core.formats import Format
from tipbench.core.labelled import by_label
from tipbench.core.plugins import Registry
from tipbench.core.seeding import digest

STATE = Format("a selector's state", key="version")
HEADER = "tipbench header"
MAX_PLAYERS = 10**6
MAX_FEATURES = 10**4
MAX_MAGNITUDE = 1e50  # products of several larger numbers would overflow


class CheckedSelector:
    """What `make_selector` returns. The selector itself is `unwrapped`."""

    def __init__(
        self,
        registry: Registry,
        name: str,
        configurations: ArrayLike,
        n_players: int,
        n_features: int,
        seed: int,
        settings: Mapping[str, Any],
        feature_names: Sequence[str] | None = None,
    ) -> None:
        self._registry, self.name = registry, name
        self.configurations = self._array(configurations, "needs configurations")
        if self.configurations.ndim != 2 or not self.configurations.size:
            raise self._error(f"needs configurations of shape (arms, switches), not {self.configurations.shape}")
        if not np.isin(self.configurations, (0, 1)).all():
            raise self._error("needs configurations that hold only true and false")
        self.configurations = self.configurations.astype(bool)
        self.n_arms = len(self.configurations)
        self.n_players = self._count("n_players", n_players, 1, MAX_PLAYERS)
        self.n_features = self._count("n_features", n_features, 0, MAX_FEATURES)
        numbered = (f"context_{number + 1}" for number in range(self.n_features))
        self.feature_names = tuple(numbered if feature_names is None else feature_names)
        if len(self.feature_names) != self.n_features:
            raise self._error(f"was given {len(self.feature_names)} feature_names for {self.n_features} features")
        self.settings = dict(settings)
        self._defaults = tuned_defaults(name, registry.load(name), self.configurations)
        self.unwrapped = self._make(self._count("seed", seed, 0, 2**128), self._defaults)
        for method in ("select", "update"):
            self._having(method)

    def _make(self, seed: int, defaults: Mapping[str, float]) -> Any:
        maker = self._registry.load(self.name)
        wants_names = callable(maker) and "feature_names" in inspect.signature(maker).parameters
        names = {"feature_names": list(self.feature_names)} if wants_names else {}
        return self._registry.make(
            self.name,
            configurations=self.configurations.copy(),
            n_players=self.n_players,
            n_features=self.n_features,
            seed=seed,
            **{**names, **defaults, **self.settings},
        )

    def supports(self, method: str) -> bool:
        """Whether the selector has an optional method: `probabilities`, `get_state` or `fit_log`."""
        return callable(getattr(self.unwrapped, method, None))

    def select(self, players: ArrayLike, contexts: ArrayLike) -> np.ndarray:
        """An arm for each row: int (n,) and float (n, n_features) -> int (n,)."""
        players, contexts = self._situations(players, contexts, self.n_players)
        if not len(players):
            return np.zeros(0, dtype=np.int64)
        arms = by_label(self.unwrapped.select(players.copy(), contexts), f"The selector {self.name!r}", players)
        return self._indices(arms, "returned arms", len(players), self.n_arms)

    def update(self, players: ArrayLike, contexts: ArrayLike, arms: ArrayLike, rewards: ArrayLike) -> None:
        """Learn from rewards. The arms need not be those that `select` gave."""
        rows = self._outcomes(players, contexts, arms, rewards, self.n_players)
        if len(rows[0]):
            self.unwrapped.update(*rows)

    def probabilities(self, players: ArrayLike, contexts: ArrayLike) -> np.ndarray:
        """float (n, arms): the chance that `select` would give each arm now. It changes nothing."""
        selector = self._having("probabilities")
        players, contexts = self._situations(players, contexts, self.n_players)
        if not len(players):
            return np.zeros((0, self.n_arms))
        returned = selector.probabilities(players.copy(), contexts)
        returned = by_label(returned, f"The selector {self.name!r}", players, self.n_arms)
        chances = self._finite(returned, "returned probabilities", (len(players), self.n_arms))
        if chances.min() < 0 or np.abs(chances.sum(axis=1) - 1).max() > 1e-5:
            raise self._error("returned probabilities that are negative or don't sum to 1 in each row")
        return chances

    def fit_log(self, players: ArrayLike, contexts: ArrayLike, arms: ArrayLike, rewards: ArrayLike) -> None:
        """Learn, before play, from other people's log under the random condition. `players` numbers those people."""
        selector = self._having("fit_log")
        rows = self._outcomes(players, contexts, arms, rewards, MAX_PLAYERS)
        if len(rows[0]):
            selector.fit_log(*rows)

    def to_bytes(self) -> bytes:
        """The selector's `get_state()`, as a versioned .npz file with no pickle in it.

        That gives all that was learned, and the random generator's state, as named arrays of numbers or text.
        """
        selector = self._having("get_state")
        state = {key: np.asarray(value) for key, value in selector.get_state().items()}
        for key, value in state.items():
            if value.dtype.hasobject:
                raise self._error(f"returned a state whose {key!r} isn't an array of numbers or text")
        buffer = io.BytesIO()
        # A prefix keeps the selector's keys apart from savez's own arguments.
        arrays = {f"state/{key}": value for key, value in state.items()} | {HEADER: np.array(self._header())}
        np.savez_compressed(buffer, allow_pickle=False, **arrays)
        return buffer.getvalue()

    def from_bytes(self, saved: bytes, source: str = "The saved state") -> None:
        """`set_state` from `to_bytes()` of a selector made with the same name, sizes and settings."""
        selector = self._having("set_state")
        with STATE.arrays(saved, HEADER, source) as (header, arrays):
            for key, value in json.loads(self._header()).items():
                if key not in ("version", "defaults") and header[key] != value:
                    raise InputError(f"{source}: it was saved with {key} {header[key]!r}, not {value!r}.")
        defaults = header.get("defaults", FIRST_DEFAULTS.get(self.name, {}))
        if defaults != self._defaults:
            selector = self._make(0, defaults)
        selector.set_state({key.removeprefix("state/"): value for key, value in arrays.items()})
        self.unwrapped, self._defaults = selector, defaults

    def save(self, path: Path | str) -> None:
        """Write `to_bytes()` whole or not at all, replacing the last checkpoint at `path`."""
        with replacing(path) as scratch:
            scratch.write_bytes(self.to_bytes())

    def restore(self, path: Path | str) -> None:
        try:
            saved = Path(path).read_bytes()
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from error
        self.from_bytes(saved, str(path))

    def _header(self) -> str:
        header = {
            **STATE.header,
            "selector": self.name.rpartition(":")[2],  # a plug-in's file may move
            "configurations": digest(self.configurations.tolist())[:12],
            "n_players": self.n_players,
            "n_features": self.n_features,
            "settings": self.settings,
            "defaults": self._defaults,
        }
        return json.dumps(header, default=str)

    def _situations(self, players: ArrayLike, contexts: ArrayLike, capacity: int) -> tuple[np.ndarray, np.ndarray]:
        players = self._indices(players, "was given players", None, capacity)
        return players, self._finite(contexts, "was given contexts", (len(players), self.n_features))

    def _outcomes(
        self, players: ArrayLike, contexts: ArrayLike, arms: ArrayLike, rewards: ArrayLike, capacity: int
    ) -> tuple[np.ndarray, ...]:
        players, contexts = self._situations(players, contexts, capacity)
        arms = self._indices(arms, "was given arms", len(players), self.n_arms)
        return players, contexts, arms, self._finite(rewards, "was given rewards", (len(players),))

    def _indices(self, given: ArrayLike, what: str, length: int | None, limit: int) -> np.ndarray:
        values = self._array(given, what)
        if values.ndim != 1 or length not in (None, len(values)):
            raise self._error(f"{what} of shape {values.shape}, not ({'n' if length is None else length},)")
        if values.dtype.kind == "b":
            raise self._error(f"{what} that are true or false, not whole numbers")
        if values.dtype.kind == "f" or (len(values) and values.astype(np.uint64).max() >= limit):  # -1 wraps round
            wrong = ~((values >= 0) & (values < limit) & (values == np.floor(values)))
            if wrong.any():
                row = int(wrong.argmax())
                raise self._error(
                    f"{what} out of range: {values[row]} in row {row} isn't a whole number from 0 to {limit - 1}"
                )
        return values.astype(np.int64)

    def _finite(self, given: ArrayLike, what: str, shape: tuple[int, ...]) -> np.ndarray:
        values = self._array(given, what).astype(np.float64, order="C")
        if not values.size and 0 in shape:
            return values.reshape(shape)
        if values.shape != shape:
            raise self._error(f"{what} of shape {values.shape}, not {shape}")
        if not np.abs(values).max() <= MAX_MAGNITUDE:
            place = np.argwhere(~(np.abs(values) <= MAX_MAGNITUDE))[0]
            value = values[tuple(place)]
            cause = f"a number beyond {MAX_MAGNITUDE:g}" if np.isfinite(value) else "a non-finite number"
            where = ", column ".join(map(str, place))
            raise self._error(f"{what} with {cause}: {value} in row {where}")
        return values

    def _array(self, given: ArrayLike, what: str) -> np.ndarray:
        try:
            values = np.asarray(given)
        except ValueError as error:
            raise self._error(f"{what} in rows of unequal length") from error
        if values.dtype.kind not in "biuf":
            raise self._error(f"{what} as {given!r:.60}, which isn't an array of numbers")
        return values

    def _count(self, name: str, value: object, lowest: int, highest: int) -> int:
        if not isinstance(value, numbers.Integral) or not lowest <= int(value) <= highest:
            raise self._error(f"needs {name} to be a whole number from {lowest} to {highest:g}, not {value!r}")
        return int(value)

    def _having(self, method: str) -> Any:
        """The selector, once it is known to have `method`."""
        if not self.supports(method):
            raise self._error(f"has no method {method}()")
        return self.unwrapped

    def _error(self, cause: str) -> InputError:
        return InputError(f"The selector {self.name!r} {cause}.")
