"""How often the Quizbowl judge errs, with `page` as the truth, in banks built from answer lines alone."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from experiments import main
from tipbench.agents.guessers.build import build_bank
from tipbench.agents.guessers.splits import split_questions
from tipbench.agents.guessers.tfidf import TfidfGuesser
from tipbench.envs.quizbowl.packets.answer_lines import main_answer
from tipbench.envs.quizbowl.questions import read_questions


def judge(file: str, year: int = 2011, sample: int = 500, braces: bool = True) -> pd.DataFrame:
    """`file` has `page`, `answer` and `year`. Without `braces`, the lines don't say which words are required.

    Both banks have the same questions: those whose page has five or more before `year`. A guess stands for the page
    that most of its training questions have. Errors are counted over each question's different top-five guesses.
    """
    questions = [q for q in read_questions(file).questions if q.year and main_answer(q.answer_line)]
    uses = Counter(q.answer for q in questions if q.year and q.year < year)
    paged = [q for q in questions if uses[q.answer] >= 5]
    lines = [q.answer_line if braces else q.answer_line.replace("{", "").replace("}", "") for q in paged]
    lined = [
        replace(q, answer=main_answer(line), answer_line=line, is_from_line=True)
        for q, line in zip(paged, lines, strict=True)
    ]
    page_of, rows = {q.text: q.answer for q in paged}, []
    for source, given in (("pages", paged), ("answer lines", lined)):
        split = split_questions(given, given, test_year=year, sample=sample)
        bank, pages = build_bank(replace(split, tune=[]), TfidfGuesser()), defaultdict[str, Counter](Counter)
        assert bank.text
        for question in split.train:
            pages[question.answer][page_of[question.text]] += 1
        meant = np.array([max(pages[name], key=pages[name].__getitem__, default="") for name in bank.text.answers])
        truths = np.array([page_of[question.text] for question in split.test])[:, None, None]
        marks = {"guess": bank.text.guesses, "true": meant[bank.text.guesses] == truths, "judged": bank.correct}
        pairs = pd.DataFrame({name: values.ravel() for name, values in marks.items()})
        pairs = pairs.assign(question=np.repeat(np.arange(len(bank)), bank.correct[0].size)).drop_duplicates()
        right, wrong = pairs.loc[pairs["true"], "judged"], pairs.loc[~pairs["true"], "judged"]
        row = {"built from": source, "answers": bank.about["answers"], "accuracy": bank.correct[:, -1, 0].mean()}
        row |= {"right guesses": len(right), "refused": (~right).sum()}
        rows.append(row | {"wrong guesses": len(wrong), "accepted": wrong.sum()})
    return pd.DataFrame(rows)


if __name__ == "__main__":
    main(judge)
