"""`tipbench bank`: Quizbowl questions, and what a guesser makes of them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import tipbench
from tipbench.cli._shared import AsJson, Overwrite, Seed, Settings, given, progress_bars, show

if TYPE_CHECKING:
    from tipbench.envs.quizbowl.questions import QuestionFile

app = typer.Typer(
    name="bank", help="Build a Quizbowl bank from your own questions, or describe one.", no_args_is_help=True
)


@app.command()
def build(
    train: Annotated[Path, typer.Option(help="Questions for the guesser to learn from.")],
    test: Annotated[Path, typer.Option(help="The questions that players will get.")],
    out: Annotated[Path, typer.Option(help="The bank to write, such as mine.npz.")],
    guesser: Annotated[str, typer.Option(help="tfidf, bert, or your own as file.py:Name.")] = "tfidf",
    settings: Settings = None,
    tune: Annotated[
        Path | None, typer.Option(help="Questions to tune autopilot on. By default, some held out of --train.")
    ] = None,
    test_year: Annotated[
        int | None, typer.Option(help="Test on the questions of this year only, and train on earlier ones only.")
    ] = None,
    min_questions: Annotated[int, typer.Option(min=1, help="Learn only answers with this many questions.")] = 1,
    known_answers_only: Annotated[
        bool, typer.Option("--known-answers-only", help="Leave out test questions whose answer wasn't learned.")
    ] = False,
    sample: Annotated[int | None, typer.Option(min=1, help="Play only this many test questions, at random.")] = None,
    text: Annotated[bool, typer.Option(help="Keep the words. Leave them out of a bank that you will publish.")] = True,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Train a guesser, and record its guesses and explanations as each test question is read.

    Questions come as packets, database exports or QANTA's files: JSON, JSON Lines or CSV, gzipped or not. Each needs
    `text` or `question`, and `page` or `answer`. Training questions that nearly repeat a test question are left out.

    Example: `tipbench bank build --train train.json --test test.csv --out mine.npz`

    With a fine-tuned model, which is downloaded if it is a name: add `--guesser bert --set epochs=10`
    """
    arguments = given(locals())
    from tipbench.benchmarks.training.banks import bank_report, build_bank, print_skipped

    skipped: list[dict[str, Any]] = []

    def on_read(file: "QuestionFile") -> None:
        print_skipped(file)
        for cause, places in file.skipped.items():
            skipped.append({"file": file.source, "cause": cause, "count": len(places), "first": places[0]})

    with progress_bars() as progress:
        bank = build_bank(
            **arguments,
            on_read=on_read,
            progress=lambda items, description: progress.track(items, description=description),
        )
    counts = {"skipped": sum(each["count"] for each in skipped), "skipped_causes": skipped}
    show(bank_report(bank, str(out), **counts), as_json)


@app.command("show")
def describe(
    bank: Annotated[str, typer.Argument(help="tfidf, bert, demo, or a bank's path.")] = "tfidf",
    as_json: AsJson = False,
) -> None:
    """Say how well a bank's guesser plays.

    Example: `tipbench bank show demo`
    """
    from tipbench.benchmarks.training.banks import bank_report

    show(bank_report(bank, bank), as_json)


@app.command()
def download(
    out: Annotated[Path, typer.Option(help="The folder to save them in.")] = Path("qanta"),
    fold: Annotated[list[str] | None, typer.Option(help="train, dev or test. Repeatable; all by default.")] = None,
    url: Annotated[str | None, typer.Option(help="A mirror's folder, in place of QANTA's own.")] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Download QANTA's official questions (2018.04.18). After an interruption, run it again: whole files are kept.

    Example: `tipbench bank download --out qanta`
    """
    from tipbench.envs.quizbowl.download import FOLDS, download_qanta

    with progress_bars() as progress:
        bar = progress.add_task("Downloading")

        def report(path: Path, received: int, size: int | None) -> None:
            progress.update(bar, description=f"{path.name} (MiB)", completed=received >> 20, total=size and size >> 20)

        paths, missing = download_qanta(out, folds=fold or FOLDS, url=url, overwrite=overwrite, progress=report)
    lines = [f"{path}: {'downloaded' if path in missing else 'already there'}" for path in paths.values()]
    if len(paths) == len(FOLDS):
        options = f"--train {paths['train']} --tune {paths['dev']} --test {paths['test']}"
        lines.append(f"Next: tipbench bank build {options} --out qanta.npz")
    show(tipbench.Result("QANTA's questions", lines, values={"files": paths, "downloaded": missing}), as_json)
