"""`check_plugin`: try a plug-in, and say what is wrong with it."""

import sys
import sysconfig
import traceback
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tipbench.benchmarks.authoring.kinds import kind_named, kind_of
from tipbench.benchmarks.authoring.simulator_use import simulator_uses
from tipbench.benchmarks.suites.user_files import plugin_file
from tipbench.benchmarks.tracks.plugin_kinds import EXERCISE_SEED, PluginKind
from tipbench.core.code_files import plugin_needs
from tipbench.core.errors import InputError
from tipbench.core.global_generators import seeded_globals
from tipbench.core.plugin_imports import PREFIX, with_plain_names
from tipbench.core.plugins import name_object
from tipbench.core.report.blocks import Column, Table
from tipbench.core.result import Result
from tipbench.core.threads import one_thread


class Finding(NamedTuple):
    check: str
    passed: bool
    detail: str = ""


def findings_table(findings: Sequence[Finding], caption: str) -> Table:
    rows = pd.DataFrame(findings, columns=Finding._fields)
    rows = rows.assign(result=np.where(rows["passed"], "ok", "FAILED"), tone=np.where(rows["passed"], "good", "bad"))
    return Table(rows, [Column("result", tone="tone"), "check", "detail"], caption)


@one_thread
def check_plugin(plugin: Any, kind: str | None = None, settings: dict[str, Any] | None = None) -> Result:
    """Run a plug-in on small inputs, in this process. It is a name, `file.py:Name`, `module:Name` or a class.

    Its kind is told from its methods unless given. One that can't be found or imported raises InputError. The
    result is true if every check passed, and otherwise has its `problems`.
    """
    name = str(plugin) if isinstance(plugin, str | Path) else name_object(plugin)
    with redirect_stdout(sys.stderr):
        known = kind_named(kind) if kind else kind_of(name)
        known.registry.load(name)
        findings = list(_exercise(name, known, settings or {}))
    if (file := plugin_file(name)) and not known.is_population:
        uses = simulator_uses(plugin_needs(Path(file)))
        findings.append(Finding("leaves the simulated people alone", not uses, "; ".join(uses)))
    problems = [finding.detail for finding in findings if not finding.passed]
    return Result(
        f"A check of {name}",
        [findings_table(findings, f"{name} ({known.name})")],
        tables={"findings": pd.DataFrame(findings)},
        values={"plugin": name, "kind": known.name, "passed": not problems},
        objects={"name": name, "findings": findings, "problems": problems},
    )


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
