"""`check_plugin`: try a plug-in, and say what is wrong with it."""

import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tipbench.benchmarks.authoring.kinds import kind_named, kind_of
from tipbench.benchmarks.authoring.simulator_use import simulator_uses
from tipbench.benchmarks.suites.user_files import plugin_file
from tipbench.benchmarks.tracks.plugin_kinds import EXERCISE_SEED, PluginKind
from tipbench.core.code_files import plugin_needs
from tipbench.core.errors import InputError
from tipbench.core.global_generators import seeded_globals
from tipbench.core.plugin_imports import PREFIX, with_plain_names
from tipbench.core.plugins import name_object
from tipbench.core.threads import one_thread


class Finding(NamedTuple):
    check: str
    passed: bool
    detail: str = ""

    def __str__(self) -> str:
        return f"{'ok    ' if self.passed else 'FAILED'} {self.check}" + (f": {self.detail}" if self.detail else "")


@dataclass(frozen=True)
class PluginReport:
    """True if every check passed. Print it to read them."""

    name: str
    kind: str
    findings: list[Finding]

    @property
    def problems(self) -> list[str]:
        return [finding.detail for finding in self.findings if not finding.passed]

    def __bool__(self) -> bool:
        return not self.problems

    def __repr__(self) -> str:
        return "\n  ".join([f"{self.name} ({self.kind})", *map(str, self.findings)])


@one_thread
def check_plugin(plugin: Any, kind: str | None = None, settings: dict[str, Any] | None = None) -> PluginReport:
    """Run a plug-in on small inputs, in this process. It is a name, `file.py:Name`, `module:Name` or a class.

    Its kind is told from its methods unless given. One that can't be found or imported raises InputError.
    """
    name = str(plugin) if isinstance(plugin, str | Path) else name_object(plugin)
    with redirect_stdout(sys.stderr):
        known = kind_named(kind) if kind else kind_of(name)
        known.registry.load(name)
        findings = list(_exercise(name, known, settings or {}))
    if (file := plugin_file(name)) and not known.is_population:
        uses = simulator_uses(plugin_needs(Path(file)))
        findings.append(Finding("leaves the simulated people alone", not uses, "; ".join(uses)))
    return PluginReport(name, known.name, findings)


def _exercise(name: str, kind: PluginKind, settings: dict[str, Any]) -> Iterator[Finding]:
    checks, results = [*(f"works {case}" for case in kind.cases), "repeats itself, given the same seed"], []
    for check, case in zip(checks, (0, 1, 0), strict=True):
        try:
            with seeded_globals(EXERCISE_SEED):
                results.append(kind.exercise(name, settings, case))
        except (Exception, SystemExit) as error:
            yield Finding(check, False, _explain(error))
            return
        if len(results) < len(checks) or results[0] == results[-1]:
            yield Finding(check, True)
        else:
            cause = "Draw random numbers from the seed or generator that it is given, and keep no state in the class"
            yield Finding(check, False, f"Two runs differed. {cause} or module.")


def _explain(error: BaseException) -> str:
    """The error, with the last line of the user's own code that led to it."""
    if isinstance(error, InputError):
        return str(error)
    libraries = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib"))
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        file = frame.f_code.co_filename
        module = frame.f_globals.get("__name__", "")
        if module.startswith(PREFIX) or not (module.startswith("tipbench.") or file.startswith((*libraries, "<"))):
            place = f" ({Path(file).name}, line {line}, in {frame.f_code.co_name})"
    return with_plain_names(f"{type(error).__name__}: {error}{place}")
