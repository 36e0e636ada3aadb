"""`list`, `new` and `check`: what has a name, and writing a plug-in."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

import tipbench
from tipbench.cli._shared import AsJson, Overwrite, Settings, parse_settings, show, working


def list_(as_json: AsJson = False) -> None:
    """List the suites, scenarios, populations and algorithms, installed plug-ins included."""
    import pandas as pd

    from tipbench.core.report.blocks import Column, Table

    named = tipbench.list_names()
    if as_json:  # every key is a heading
        print(json.dumps(named, indent=2))
        return
    tables = [pd.DataFrame(names.items(), columns=[heading, "about"]) for heading, names in named.items()]
    tipbench.Result("Names", [Table(rows, [rows.columns[0], Column("about", " ")]) for rows in tables]).print()


def new(
    kind: Annotated[str, typer.Argument(help="study, or a plug-in such as selector. `tipbench list` has those.")],
    file: Annotated[Path | None, typer.Argument(help="A file, such as my_tips.py, or a study's folder.")] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write a short, working plug-in, or a decision study with its items, for you to edit.

    Example: `tipbench new selector`, then `tipbench run --algorithm my_selector.py:MySelector --baselines`
    """
    from tipbench.benchmarks.authoring.kinds import kind_named
    from tipbench.core.report.blocks import Code

    plugin = tipbench.write_starter(kind, file, overwrite)
    file_name, quoted = plugin.rpartition(":")[0], shlex.quote(plugin)
    if plugin.lower().endswith(".toml"):
        written = {"file": plugin, "items": str(Path(plugin).with_name("items.csv"))}
        said = f"Wrote {plugin} and {written['items']}, whose items are model-written. Edit them, then:"
        commands = [f"tipbench pilot {quoted}", f"tipbench play --study {quoted}"]
    else:
        written, said = {"file": file_name, "plugin": plugin}, f"Wrote {file_name}. Edit it, then:"
        commands = [f"tipbench check {quoted}", kind_named(kind).starter.command.format(quoted)]
    show(tipbench.Result("A starter", [said, *map(Code, commands)], values={**written, "commands": commands}), as_json)


def check(
    plugin: Annotated[str, typer.Argument(help="file.py:Name, module:Name, or an entry point's name.")],
    kind: Annotated[str | None, typer.Option(help="As for `tipbench new`; by default told from its methods.")] = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Run a plug-in on small inputs, and explain what is wrong with it. Exits with 1 if anything is.

    Example: `tipbench check my_tips.py:MyTips --set caution=30`
    """
    with working("Trying the plug-in"):
        report = tipbench.check_plugin(plugin, kind, parse_settings(settings))
    show(report, as_json)
    if not report:
        raise typer.Exit(1)
