"""`tipbench play`: both games in a browser, for a try or for a study."""

import ipaddress
import json
import shlex
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

import tipbench
from tipbench.cli._shared import AsJson, Overwrite, given, show, working
from tipbench.core.errors import InputError, require

app = typer.Typer(name="play")
Database = Annotated[Path, typer.Argument(help="The study's database, such as study.sqlite.", show_default=False)]
IdleMinutes = Annotated[float, typer.Option(min=0, help="Someone who is silent for this long has dropped out.")]


@app.callback(invoke_without_command=True)
def play(
    context: typer.Context,
    study: Annotated[str | None, typer.Option(help="A study file, or a built-in design such as disrupted.")] = None,
    database: Annotated[Path | None, typer.Option(help="Where play is kept; study.sqlite for study.toml.")] = None,
    bank: Annotated[str | None, typer.Option(help="Quizbowl questions: demo, or from `tipbench bank build`.")] = None,
    scenario: Annotated[str | None, typer.Option(help="A kitchen to try, in place of the paper's two.")] = None,
    selector: Annotated[list[str] | None, typer.Option(help="Another selector to try, such as mine.py:Name.")] = None,
    host: Annotated[str, typer.Option(help="The address to listen on. 0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    as_json: AsJson = False,
) -> None:
    """Play both games in a browser, or run a study with real people.

    Try either game: `tipbench play`

    Run a study: `tipbench play --study study.toml`. Stop it with Ctrl+C; the same command carries on where it was.

    Then: `tipbench play progress study.sqlite` and `tipbench play export study.sqlite --out logs`
    """
    if context.invoked_subcommand:
        if study or database or as_json:
            raise InputError(f"Put the database and options after the command: play {context.invoked_subcommand} FILE")
        return
    if study and (scenario or selector):
        raise InputError("--scenario and --selector are for casual play. A study names them in its file.")
    require("fastapi", "play"), require("uvicorn", "play")
    from tipbench.core.cache import cache_folder
    from tipbench.core.seeding import digest
    from tipbench.play.server import serving
    from tipbench.play.studies import STUDY, casual_studies, one_study

    if study:
        studies = one_study(study, bank)
        database = database or Path(study).with_suffix(".sqlite")
    else:
        studies = casual_studies(scenario, bank, selector or ())
        database = database or cache_folder() / "play" / f"{digest(studies.designs())[:12]}.sqlite"
    with ExitStack() as stack:
        with working("Getting the games ready"):
            server = stack.enter_context(serving(studies, database, host, port))
        if as_json:
            print(json.dumps({"url": server.url, "database": str(database)}, indent=2))
        elif study:
            print(f"The study is at {server.url}?participant=ID")
            print(f"Play is saved in {database}. Follow it with: tipbench play progress {shlex.quote(str(database))}")
        else:
            print(f"Play at {server.url}")
        sys.stdout.flush()
        for note in studies.named[STUDY].notes if study else ():
            print(note, file=sys.stderr)
        if study and not studies.named[STUDY].consent:
            print("This study has no consent text. Add `consent` to its file before you recruit.", file=sys.stderr)
        if not ipaddress.ip_address(server.listener.getsockname()[0]).is_loopback:
            print("Other machines can reach this server, and it doesn't encrypt. Put it behind HTTPS.", file=sys.stderr)
        print("Stop with Ctrl+C.", file=sys.stderr)
        server.run_until_interrupted()


@app.command()
def progress(database: Database, idle_minutes: IdleMinutes = 30, as_json: AsJson = False) -> None:
    """Count the people in each arm who have finished, are playing or have dropped out.

    Example: `tipbench play progress study.sqlite`
    """
    show(tipbench.study_progress(database, idle_minutes=idle_minutes), as_json)


@app.command()
def export(
    database: Database,
    out: Annotated[Path | None, typer.Option(help="A folder for the logs. By default, a new one in results/.")] = None,
    payments: Annotated[Path | None, typer.Option(help="Also write each person's base reward and bonus here.")] = None,
    prolific_bonuses: Annotated[
        Path | None, typer.Option(help="Also write the lines to paste into Prolific's bulk bonus payment.")
    ] = None,
    idle_minutes: IdleMinutes = 30,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write the logs under pseudonyms, for `analyze`, `infer` and `fit`. The server may be running.

    The payments and bonus files hold platform ids, so keep them private.

    Example: `tipbench play export study.sqlite --out logs --payments pay.csv`
    """
    show(tipbench.export_study(**given(locals())), as_json)


@app.command()
def release(
    database: Database,
    participant: Annotated[str, typer.Argument(help="The id from their link.")],
    as_json: AsJson = False,
) -> None:
    """Let a participant carry on in another browser. Their old one is shut out.

    Example: `tipbench play release study.sqlite 5f3a9c`
    """
    said = "Released. The next browser to open their link carries on from their place."
    show(
        tipbench.Result("Release", [said], values={"player": tipbench.release_participant(database, participant)}),
        as_json,
    )


@app.command()
def start(database: Database, as_json: AsJson = False) -> None:
    """Start a Quizbowl tournament with those in the lobby, without waiting for more.

    Example: `tipbench play start study.sqlite`
    """
    said = "The tournament starts now, for those in the lobby who have their page open."
    show(tipbench.Result("Start", [said], values={"in_lobby": tipbench.start_tournament(database)}), as_json)
