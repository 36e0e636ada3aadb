"""Whether a bank can carry a study, and what to do if it can't."""

import tomli_w

from tipbench.benchmarks.studies.design import built_in_studies, design_file
from tipbench.benchmarks.studies.quizbowl.design import QuizbowlStudy
from tipbench.core.errors import InputError
from tipbench.envs.quizbowl.bank import load_bank

PRACTICE_QUESTIONS = 3
NO_TEXT = "The bank {} holds no question text, so people can't play it."


def check_bank(study: QuizbowlStudy, source: str) -> None:
    if load_bank(study.bank).text is None:
        raise InputError(f"{source}: {NO_TEXT.format(study.bank)} {_ways_to_play(source, study, 'demo')}")
    usable = usable_questions(study.bank, study.practice)
    if study.questions > usable:
        raise InputError(
            f"{source}: questions: the study needs {study.questions}, but the bank {study.bank} has only {usable}"
            f"{' beside those for practice' if study.practice else ''}. {_ways_to_play(source, study, study.bank)}"
        )


def _ways_to_play(source: str, study: QuizbowlStudy, bank: str) -> str:
    """Both ways out for a study whose bank can't carry it: a bank of one's own, or settings that `bank` can."""
    questions = min(study.questions, usable_questions(bank, study.practice))
    rounds = min(study.rounds, questions)
    fitting = {"bank": bank, "questions": questions - questions % rounds, "rounds": rounds}
    changed = {key: value for key, value in fitting.items() if key == "bank" or value != getattr(study, key)}
    file = f"a copy of {design_file(source)}" if source in built_in_studies() else source
    return (
        f"Pass --bank with at least {study.questions + PRACTICE_QUESTIONS * study.practice} questions of your own, "
        f"from `tipbench bank build`. Or play {file} with these settings:\n{tomli_w.dumps(changed).strip()}"
    )


def usable_questions(source: str, practice: bool) -> int:
    bank = load_bank(source)
    if bank.text is None:
        raise InputError(f"{NO_TEXT.format(source)} Leave out --bank, or give it one from `tipbench bank build`.")
    if len(bank) <= PRACTICE_QUESTIONS * practice:
        raise InputError(f"The bank {source} has {len(bank)} questions, and practice alone takes {PRACTICE_QUESTIONS}.")
    return len(bank) - PRACTICE_QUESTIONS * practice
