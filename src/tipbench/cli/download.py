"""`download`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import tipbench
from tipbench.cli._shared import AsJson, show, working

if TYPE_CHECKING:
    from tipbench.core.result import Result
    from tipbench.envs.public_studies import CachedStudy


def download(
    names: Annotated[
        list[str] | None, typer.Argument(help="Studies, such as cards or roadtrip; all by default.")
    ] = None,
    folder: Annotated[
        Path | None, typer.Option("--from", help="Convert the studies' files in this folder, and download nothing.")
    ] = None,
    url: Annotated[str | None, typer.Option(help="A mirror of raw.githubusercontent.com.")] = None,
    as_json: AsJson = False,
) -> None:
    """Get the public studies of real people taking advice or tips (about 30 MB), and cache them as logs.

    Each file comes from a pinned commit, and its hash is checked. After that a study's name stands for its log.

    Example: `tipbench download cards exam`
    """
    with working("Getting the studies"):
        studies = tipbench.download_studies(names or (), folder=folder, url=url)
    show(_result(studies, was_everything_asked=not names), as_json)


def _result(studies: "list[CachedStudy]", was_everything_asked: bool) -> "Result":
    import pandas as pd

    from tipbench.core.report.blocks import Block, Bullets, Column, Table
    from tipbench.core.result import Result
    from tipbench.envs.public_studies import EPISODES, public_studies

    rows, notes = pd.DataFrame(map(asdict, studies)), []
    if was_everything_asked and (absent := sorted(public_studies().keys() - set(rows.name))):
        notes.append(
            f"Left out, for want of their files or the extra `data`: {', '.join(absent)}. Name one to see why."
        )
    first = public_studies()[studies[0].name]
    columns: list[Column | str] = [
        Column("name", "study"),
        "people",
        "trials",
        Column("path", "log"),
        Column("was_cached", "already there"),
    ]
    blocks: list[Block] = [
        Table(rows, columns),
        "If you use these data, credit their authors and keep to their licences:",
        Bullets(f"{study.name}: {study.credit}. Licence: {study.licence}. {study.source}" for study in studies),
        f"Next: tipbench {'infer' if first.kind is EPISODES else 'analyze'} {first.name}",
    ]
    return Result("Public studies", blocks, tables={"studies": rows}, notes=notes)
