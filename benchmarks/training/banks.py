"""`tipbench.build_bank`: the job of `tipbench bank build`."""

import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tipbench.agents.guessers import GUESSERS, build
from tipbench.agents.guessers.protocol import Guesser, Track, untracked
from tipbench.agents.guessers.splits import split_questions
from tipbench.core.errors import InputError
from tipbench.core.files import check_destinations
from tipbench.core.report.blocks import Bullets
from tipbench.core.result import Result
from tipbench.envs.quizbowl.bank import Bank, describe_bank, save_bank
from tipbench.envs.quizbowl.questions import Question, QuestionFile, read_questions

Questions = str | Path | Sequence[Question]


def print_skipped(file: QuestionFile) -> None:
    for line in file.explain_skipped():
        print(line, file=sys.stderr)


def build_bank(
    train: Questions,
    test: Questions,
    *,
    out: str | Path | None = None,
    guesser: str | Guesser = "tfidf",
    settings: Mapping[str, Any] | None = None,
    tune: Questions | None = None,
    test_year: int | None = None,
    min_questions: int = 1,
    known_answers_only: bool = False,
    sample: int | None = None,
    text: bool = True,
    seed: int = 0,
    overwrite: bool = False,
    on_read: Callable[[QuestionFile], None] = print_skipped,
    progress: Track = untracked,
) -> Bank:
    """Train a guesser, and return a bank of its guesses and explanations as each test question is read.

    `train`, `test` and `tune` are question files, or lists of questions. Autopilot is tuned on `tune`, or else on some
    held out of `train`. `guesser` is a name, `file.py:Name`, or an object with `fit` and `score`. The other options
    are those of `tipbench bank build`. The bank is saved if `out` is given, and goes wherever a bank's name does.

    `on_read` gets each file's questions and skipped records. `progress(items, description)` wraps each loop, as
    `tqdm` does.
    """
    settings = dict(settings or {})
    if settings and not isinstance(guesser, str):
        raise InputError("Settings go with a guesser's name. This one is already made.")
    if min_questions < 1 or (sample is not None and sample < 1):
        raise InputError("min_questions and sample must be at least 1.")
    paths = list(dict.fromkeys(Path(source) for source in (train, test, tune) if isinstance(source, str | Path)))
    if out is not None:
        _check_output(Path(out), [*paths, guesser, *settings.values()], overwrite)
    name, untrained = (guesser, GUESSERS.make(guesser, **settings)) if isinstance(guesser, str) else ("", guesser)
    files = {path: read_questions(path) for path in paths}
    for file in files.values():
        on_read(file)

    def questions(source: Questions) -> list[Question]:
        return files[Path(source)].questions if isinstance(source, str | Path) else list(source)

    split = split_questions(
        questions(train),
        questions(test),
        tune=None if tune is None else questions(tune),
        test_year=test_year,
        min_questions=min_questions,
        known_answers_only=known_answers_only,
        sample=sample,
        seed=seed,
    )
    if not split.test:
        raise InputError("There are no test questions.")
    bank = build.build_bank(split, untrained, name=name, settings=settings, keep_text=text, seed=seed, track=progress)
    if out is not None:
        save_bank(bank, out)
    return bank


def bank_report(bank: Bank | str, name: str, **more: object) -> Result:
    """`describe_bank`, to be read."""
    found = describe_bank(bank)
    tuning = f"tuned on {found['tuning_questions']:,}" if found["tuning_questions"] else "untuned: use --tune"
    facts = (
        f"Questions: {found['questions']:,}, {'with' if found['has_text'] else 'without'} their text, of which "
        f"{found['unknown_answer']:,} have an answer never seen in training.",
        f"Guesser: {found['guesser']}, trained on {found['training_questions']:,} questions with {found['answers']:,} "
        f"answers. Left out: {found['near_duplicate']:,} near-duplicates and {found['rare_answer']:,} rare answers.",
        f"Right at each quarter: {', '.join(f'{share:.1%}' for share in found['accuracy_by_position'].values())}.",
        f"Autopilot's threshold is {found['threshold']}, {tuning}. It buzzes at {found['autopilot_position']:.0%} "
        f"read, and is {found['autopilot_accuracy']:.1%} right.",
        f"Expected wins: {found['expected_wins']:.3f} (with hindsight {found['best_buzz_expected_wins']:.3f}).",
    )
    return Result(f"The bank {name}", [f"The bank {name}", Bullets(facts)], values={"bank": name, **found, **more})


def _check_output(out: Path, inputs: list[object], overwrite: bool) -> None:
    """Before hours of training, make sure that the bank can be written."""
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name the bank's file, such as {out / 'bank.npz'}.")
    check_destinations([out], inputs, overwrite)
    folder = next(parent for parent in out.resolve().parents if parent.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{out}: can't be written: {error.strerror}.") from error
