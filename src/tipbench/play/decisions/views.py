"""What a participant's page is given of a trial. It gets no item's id, context or file name."""

from collections.abc import Sequence
from typing import Any

from tipbench.benchmarks.studies.decisions.design import DecisionStudy
from tipbench.envs.decisions.items import ADVICE, CONFIDENCE, HAND_OVER, Image, Item
from tipbench.play.decisions.images import UNREADABLE, as_sent
from tipbench.play.decisions.log import Trial

CASE = "case"  # the name of the item's own image; an explanation's is its place among those shown


def check_showable(items: Sequence[Item]) -> None:
    """What playing needs of items, beyond what a pilot does."""
    for item in items:
        if not (item.text or item.image or item.facts):
            raise item.error("there is nothing to show. Fill in text, image or a column such as fact_income.")
        for image in item.images:
            try:
                as_sent(image)
            except UNREADABLE as error:
                raise item.error(f"{image.path.name} can't be read as an image: {error}") from error


def trial_view(study: DecisionStudy, item: Item, trial: Trial) -> dict[str, Any]:
    """`trial.shown` is empty until the first answer is stored, so no help can go out before it."""
    view = study.model_dump(include={"question", "adviser", "ask_confidence"}) | {
        "step": trial.step,
        "text": item.text,
        "image": item.image and _picture(CASE, item.image, "The picture for this case"),
        "facts": list(item.facts.items()),
        "options": item.options,
        "own": trial.own.get("option"),
        "advice": item.advice if ADVICE in trial.shown else None,
        "confidence": item.confidence if CONFIDENCE in trial.shown else None,
        "explanations": [
            {"name": name, "image": _picture(str(place), part, f"A picture that explains the advice: {name}")}
            if isinstance(part, Image)
            else {"name": name, "text": part}
            for place, (name, part) in enumerate(_explanations(item, trial))
        ],
        "handed_over": HAND_OVER in trial.shown,
    }
    if trial.step == "feedback":
        view["feedback"] = {"answer": item.answer, "right": trial.final["option"] == item.answer}
    return view


def images_shown(item: Item, trial: Trial) -> dict[str, Image]:
    """By the names that the view gives them."""
    parts = {CASE: item.image} | {str(place): part for place, (_, part) in enumerate(_explanations(item, trial))}
    return {name: part for name, part in parts.items() if isinstance(part, Image)}


def _explanations(item: Item, trial: Trial) -> list[tuple[str, str | Image]]:
    return [(name, item.explanations[name]) for name in trial.shown if name in item.explanations]


def _picture(name: str, image: Image, usual_alt: str) -> dict[str, str]:
    return {"name": name, "alt": image.alt or usual_alt}
