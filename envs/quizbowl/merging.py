"""Finding the questions that have one answer, however their writers worded it.

The wordings are taken from the commonest down. Each joins the first answer that it fits, or else starts one and gives
it its name. An answer that a file names, as `page`, is never renamed.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from tipbench.envs.quizbowl.judge import Ruling, is_restyled, is_within, read_form, stems
from tipbench.envs.quizbowl.packets.alternatives import plain
from tipbench.envs.quizbowl.packets.answer_lines import main_form, read_line
from tipbench.envs.quizbowl.questions import Question
from tipbench.envs.quizbowl.words import answer_key

_QUALIFIERS = ("of", "jr", "sr", "the")  # that may follow a name, as in James I of England


@dataclass(eq=False)
class _Wording:
    """The questions whose answers have the same words."""

    questions: list[Question] = field(default_factory=list)

    def settle(self, common_words: set[str]) -> None:
        self.name = _commonest(question.answer for question in self.questions)
        self.is_proper = common_words.isdisjoint(word.lower() for word in self.name.split() if word.istitle())
        self.is_given = not all(question.is_from_line for question in self.questions)
        self.lines = sorted({question.answer_line for question in self.questions})
        marked = [form for q in self.questions if read_form(form := main_form(q.answer_line)).is_marked]
        self.form = _commonest(marked) if marked and not self.is_given else self.name

    def accepts(self, other: "_Wording") -> bool:
        return any(answer_key(other.name) in read_line(self.name, line).whole for line in self.lines)

    def refuses(self, other: "_Wording") -> bool:
        """A prompt on one word of the answer says only that it isn't enough."""
        key, words = answer_key(other.name), stems(other.name)
        is_part = len(words) == 1 and words[0] in stems(self.name)
        return not is_part and any(key in read_line(self.name, line).refused for line in self.lines)


def merge_answers(questions: Sequence[Question]) -> list[Question]:
    """The questions, with one name for each answer, and with every form that its writers gave it."""
    keys = [stems(q.answer) if q.is_from_line else tuple(answer_key(q.answer).split()) for q in questions]
    given = {stems(q.answer): key for q, key in zip(questions, keys, strict=True) if not q.is_from_line}
    keys = [given.get(key, key) if q.is_from_line else key for q, key in zip(questions, keys, strict=True)]
    wordings: dict[tuple[str, ...], _Wording] = defaultdict(_Wording)
    for key, question in zip(keys, questions, strict=True):
        wordings[key].questions.append(question)
    texts = (question.text for question in questions if question.is_from_line)
    common_words = {word for text in texts for word in text.split() if word.islower()}
    for wording in wordings.values():
        wording.settle(common_words)

    merged: dict[_Wording, tuple[str, tuple[str, ...]]] = {}
    for answer in _group(wordings.values()):
        head, forms = answer[0], [main_form(q.answer_line) for each in answer for q in each.questions]
        forms = [form for form in forms if form and (not head.is_given or _fits_name(form, head.name))]
        marked = [form for form in forms if read_form(form).is_marked]
        shared = (*([_commonest(marked)] if marked else ()), *sorted(set(map(plain, forms))))
        merged |= dict.fromkeys(answer, (head.name, shared))
    return [
        replace(question, answer=name if question.is_from_line else question.answer, forms=forms)
        for question, (name, forms) in zip(questions, (merged[wordings[key]] for key in keys), strict=True)
    ]


def ruling_on(question: Question) -> Ruling:
    """Other questions lend their wordings, and say what is required only if this one's line doesn't."""
    line = read_line(question.answer, question.answer_line)
    is_marked = read_form(main_form(question.answer_line)).is_marked
    lent = map(plain, question.forms) if is_marked else question.forms
    return Ruling(line.accepted, sorted({*line.forms, *lent} - {""}), sorted(line.refused))


def _group(wordings: Iterable[_Wording]) -> list[list[_Wording]]:
    answers: list[list[_Wording]] = []
    by_word: dict[str, list[int]] = defaultdict(list)
    for wording in sorted(wordings, key=lambda each: (not each.is_given, -len(each.questions), each.name)):
        home = None
        if not wording.is_given:
            aliases = (key for line in wording.lines for key in read_line(wording.name, line).whole)
            near = {place for word in (*stems(wording.name), *aliases) for place in by_word.get(word, ())}
            home = next((answers[place] for place in sorted(near) if _belongs(wording, answers[place])), None)
        if home is None:
            for word in {*read_form(wording.form).required, answer_key(wording.name)}:
                by_word[word].append(len(answers))
            answers.append(home := [])
        home.append(wording)
    return answers


def _belongs(wording: _Wording, answer: list[_Wording]) -> bool:
    head = answer[0]
    fits = any(_is_same(wording, other, answer) for other in answer if other is head or len(stems(other.name)) > 1)
    if not (fits or (wording.accepts(head) and head.accepts(wording))):
        return False
    return not any(wording.refuses(other) or other.refuses(wording) for other in answer)


def _is_same(wording: _Wording, other: _Wording, answer: list[_Wording]) -> bool:
    short, long = sorted((read_form(wording.form), read_form(other.form)), key=lambda form: len(form.words))
    if not short.words:
        return False
    if is_restyled(wording.form, other.form) or short.joined == long.joined:
        return True
    if (long.is_marked and not long.required <= set(short.words)) or not is_within(short.words, long.words):
        return False
    if len(short.words) == 1:  # a surname alone, which may be a place or a thing in its own right
        return other is answer[0] and stems(wording.name) == long.words[-1:] and long.is_name and not short.is_marked
    if set(short.words) == set(long.words):
        return True
    if short.words[-1] == long.words[-1]:  # Wilhelm Richard Wagner is Richard Wagner, but no war is the Civil War
        return long.is_marked or (long.is_name and wording.is_proper and other.is_proper)
    qualifiers = {_qualifier(each.name, short.words[-1]) for each in (*answer, wording)} - {()}
    return (long.is_marked or short.is_name) and len(qualifiers) == 1 and qualifiers.pop()[0] in _QUALIFIERS


def _qualifier(name: str, last: str) -> tuple[str, ...]:
    """The words of `name` after the one whose stem is `last`."""
    words = answer_key(name).split()
    return next((tuple(words[at + 1 :]) for at, word in enumerate(words) if stems(word) == (last,)), ())


def _fits_name(form: str, name: str) -> bool:
    """Whether a line's form is one of the name itself, and not of something that was filed under it."""
    return read_form(form).required <= set(stems(name))


def _commonest(texts: Iterable[str]) -> str:
    return min(Counter(texts).items(), key=lambda entry: (-entry[1], entry[0]))[0]
