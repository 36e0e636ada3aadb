"""`tipbench bank`: Quizbowl questions, and what a guesser makes of them."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tipbench.cli._shared import (
    QUIZBOWL,
    AsJson,
    Overwrite,
    Seed,
    Settings,
    parse_settings,
    print_json,
    print_table,
    progress_bars,
)

if TYPE_CHECKING:
    from tipbench.envs.quizbowl.bank import Bank
    from tipbench.envs.quizbowl.questions import QuestionFile


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Build a Quizbowl bank from your own questions, or describe one.", no_args_is_help=True)
    for command in (build, show, download):
        group.command()(command)
    app.add_typer(group, name="bank", rich_help_panel=QUIZBOWL)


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
    from tipbench.benchmarks.training.banks import build_bank, print_skipped

    skipped: list[dict[str, Any]] = []

    def on_read(file: "QuestionFile") -> None:
        print_skipped(file)
        for cause, places in file.skipped.items():
            skipped.append({"file": file.source, "cause": cause, "count": len(places), "first": places[0]})

    with redirect_stdout(sys.stderr), progress_bars() as progress:  # a guesser may print
        bank = build_bank(
            train,
            test,
            out=out,
            guesser=guesser,
            settings=parse_settings(settings),
            tune=tune,
            test_year=test_year,
            min_questions=min_questions,
            known_answers_only=known_answers_only,
            sample=sample,
            text=text,
            seed=seed,
            overwrite=overwrite,
            on_read=on_read,
            progress=lambda items, description: progress.track(items, description=description),
        )
    _describe(bank, str(out), as_json, skipped=sum(each["count"] for each in skipped), skipped_causes=skipped)


def show(
    bank: Annotated[str, typer.Argument(help="tfidf, bert, demo, or a bank's path.")] = "tfidf",
    as_json: AsJson = False,
) -> None:
    """Say how well a bank's guesser plays.

    Example: `tipbench bank show demo`
    """
    _describe(bank, bank, as_json)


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
    if as_json:
        print_json({"files": paths, "downloaded": missing})
        return
    for path in paths.values():
        print(f"{path}: {'downloaded' if path in missing else 'already there'}")
    if len(paths) == len(FOLDS):
        options = f"--train {paths['train']} --tune {paths['dev']} --test {paths['test']}"
        print(f"Next: tipbench bank build {options} --out qanta.npz")


def _describe(bank: "Bank | str", name: str, as_json: bool, **extra: object) -> None:
    from tipbench.envs.quizbowl.bank import describe_bank

    found = describe_bank(bank)
    if as_json:
        print_json({"bank": name, **found, **extra})
        return
    tuning = f"tuned on {found['tuning_questions']:,}" if found["tuning_questions"] else "untuned: use --tune"
    rows = [
        ("guesser", found["guesser"]),
        ("questions", f"{found['questions']:,}, {'with' if found['has_text'] else 'without'} their text"),
        ("with an answer never seen in training", f"{found['unknown_answer']:,}"),
        ("trained on", f"{found['training_questions']:,} questions, {found['answers']:,} answers"),
        ("left out of training", f"{found['near_duplicate']:,} near-duplicates, {found['rare_answer']:,} rare answers"),
        ("right at each quarter", ", ".join(f"{share:.1%}" for share in found["accuracy_by_position"].values())),
        ("autopilot's threshold", f"{found['threshold']}, {tuning}"),
        ("autopilot buzzes", f"at {found['autopilot_position']:.0%} read, {found['autopilot_accuracy']:.1%} right"),
        ("expected wins", f"{found['expected_wins']:.3f} (with hindsight {found['best_buzz_expected_wins']:.3f})"),
    ]
    print_table(["bank", name], rows)
