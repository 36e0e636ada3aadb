"""`new` and `check`: writing a plug-in."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from tipbench.benchmarks.authoring import KINDS, kind_named, write_starter
from tipbench.cli._shared import BENCHMARK, AsJson, Overwrite, Settings, parse_settings, print_json, working


def register(app: typer.Typer) -> None:
    for command in (new, check):
        app.command(rich_help_panel=BENCHMARK)(command)


def new(
    kind: Annotated[str, typer.Argument(help=f"One of: {', '.join(KINDS)}.")],
    file: Annotated[Path | None, typer.Argument(help="The file to write; by default one such as my_tips.py.")] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write a short, working plug-in for you to edit.

    Example: `tipbench new selector`, then `tipbench run --algorithm my_selector.py:MySelector --baselines`
    """
    plugin = write_starter(kind, file, overwrite)
    file_name, quoted = plugin.rpartition(":")[0], shlex.quote(plugin)
    commands = [f"tipbench check {quoted}", KINDS[kind_named(kind)].command.format(quoted)]
    if as_json:
        print_json({"file": file_name, "plugin": plugin, "commands": commands})
    else:
        print(f"Wrote {file_name}. Edit it, then:", *commands, sep="\n  ")


def check(
    plugin: Annotated[str, typer.Argument(help="file.py:Name, module:Name, or an entry point's name.")],
    kind: Annotated[str | None, typer.Option(help="As for `tipbench new`; by default told from its methods.")] = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Run a plug-in on small inputs, and explain what is wrong with it. Exits with 1 if anything is.

    Example: `tipbench check my_tips.py:MyTips --set caution=30`
    """
    from tipbench.benchmarks.authoring.checker import check_plugin

    with working("Trying the plug-in"):
        report = check_plugin(plugin, kind, parse_settings(settings))
    if as_json:
        findings = [finding._asdict() for finding in report.findings]
        print_json({"plugin": report.name, "kind": report.kind, "passed": bool(report), "findings": findings})
    else:
        print(report)
    if not report:
        raise typer.Exit(1)
