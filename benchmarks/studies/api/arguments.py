"""What the public functions' arguments have in common."""

from collections.abc import Iterable
from typing import Any

from tipbench.core.errors import InputError


def listed(given: Any) -> list[Any]:
    """One name or path, or several."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def refuse_below(minimum: int, **numbers: int | None) -> None:
    for name, number in numbers.items():
        if number is not None and number < minimum:
            raise InputError(f"{name} must be at least {minimum}, but is {number}.")
