"""Errors that are the user's to fix. The command line prints their message and exits with 2."""

import difflib
import importlib
from collections.abc import Iterable
from numbers import Integral
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

from tipbench.core.timing import shared_work

if TYPE_CHECKING:
    from pydantic import BaseModel, ValidationError

Model = TypeVar("Model", bound="BaseModel")


class InputError(ValueError):
    """Bad input. The message names the file, the place and the cause."""


class MissingExtraError(InputError):
    """An optional dependency isn't installed."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that isn't among `known`, with the nearest one suggested."""
    choices = list(known)
    spellings = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(name.lower(), spellings, n=1)
    hint = f" Did you mean {spellings[close[0]]!r}?" if close else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices)}.")


def check_whole(name: str, value: object, least: int = 1, most: int | None = None) -> None:
    if not isinstance(value, Integral) or int(value) < least or (most is not None and int(value) > most):
        limits = f"of at least {least}" if most is None else f"from {least} to {most:,}"
        raise InputError(f"{name} must be a whole number {limits}, not {value!r}.")


def with_method(plugin: Any, who: str, signature: str) -> Any:
    """`plugin`, if it has the method, which is given as in `rank(scenario, games, rng)`."""
    if not callable(getattr(plugin, signature.partition("(")[0], None)):
        raise InputError(f"{who} has no method {signature}.")
    return plugin


def validated(model: type[Model], content: object, source: object) -> Model:
    """`content` as a pydantic model."""
    from pydantic import ValidationError

    try:
        return model.model_validate(content)
    except ValidationError as error:
        raise invalid(source, error) from error


def invalid(source: object, error: "ValidationError") -> InputError:
    """Pydantic's findings about `source` as one message."""
    causes = []
    for problem in error.errors()[:5]:
        if isinstance(raised := problem.get("ctx", {}).get("error"), MissingExtraError):
            return raised  # no fault of the input, and callers tell it apart
        place = ".".join(str(part) for part in problem["loc"])
        cause = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"].removeprefix("Value error, ")
        causes.append(f"{place}: {cause}" if place else cause)
    return InputError(f"{source}: {'; '.join(causes)}")


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        with shared_work():
            return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs {error.name}, which isn't installed. In your clone of tipbench, run: pip install '.[{extra}]'"
        ) from error
