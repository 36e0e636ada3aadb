"""The way through a decision study: instructions, any practice, and then the trials with any attention checks.

A participant's state holds `items`, the ids of all that they will see in order, and `turn`, a place in that list.
`trial` is what has happened on the item there, as a `Trial`.
"""

import time
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from tipbench.benchmarks.studies.decisions.choosing import earlier_lead
from tipbench.benchmarks.studies.decisions.design import CONFIDENCE_LEVELS, DecisionStudy, draw_items
from tipbench.core.files import file_hash
from tipbench.core.seeding import digest, rng_for
from tipbench.envs.decisions.items import ATTENTION, HAND_OVER, MAIN, PRACTICE, Image
from tipbench.play import enrolment
from tipbench.play.decisions.log import Trial, log_row, write_log
from tipbench.play.decisions.views import check_showable, images_shown, trial_view
from tipbench.play.flow import Flow, View
from tipbench.play.messages import Action, Count, RefusedError
from tipbench.play.presence import Presence
from tipbench.play.selectors import Selectors
from tipbench.play.store import Participant, Store


class Continue(Action):
    kind: Literal["continue"]


class Answer(Action):
    kind: Literal["answer"]
    option: Count
    confidence: int | None = Field(None, ge=1, le=CONFIDENCE_LEVELS)


class DecisionFlow(Flow[DecisionStudy]):
    actions = (Continue, Answer)
    reported = ("played", "right", "checks_failed")
    write_log = staticmethod(write_log)

    def __init__(self, store: Store, study: DecisionStudy, casual: bool, presence: Presence) -> None:
        super().__init__(store, study, casual, presence)
        self.items = {item.id: item for item in study.all_items}
        self.numbers = {item.id: number for number, item in enumerate(study.main_items)}
        self.practice = [item.id for item in study.all_items if item.phase == PRACTICE and study.practice]
        self.checks = [item.id for item in study.all_items if item.phase == ATTENTION]
        self.choices = {arm.name: study.choices_of(arm) for arm in study.arms}
        self.selectors = Selectors(
            self, {arm.name: partial(study.make_selector, arm) for arm in study.arms if arm.selector}
        )

    @classmethod
    def playable(cls, study: DecisionStudy, source: str, bank: str | None) -> DecisionStudy:
        check_showable(study.all_items)
        return super().playable(study, source, bank)

    @classmethod
    def design(cls, study: DecisionStudy) -> dict[str, Any]:
        design = super().design(study)
        for name in ("images", "unaided_accuracy", "smallest_gain"):
            del design[name]
        for arm in design["arms"]:
            arm["selector"] = arm["selector"] and Path(arm["selector"]).name

        def plain(fields: list[tuple[str, Any]]) -> dict[str, Any]:
            return {name: file_hash(part) if name == "path" else part for name, part in fields if name != "place"}

        return design | {"items": digest([asdict(item, dict_factory=plain) for item in study.all_items])}

    def act(self, person: Participant, action: Action) -> None:
        if person.stage == "instructions" and action.kind == "continue":
            self._begin(person)
        elif person.stage == "trial":
            trial = Trial(**person.state["trial"])
            person.state["trial"] = vars(trial)  # so that what is done to the trial is saved
            self._act_in_trial(person, trial, action)
        else:
            raise RefusedError
        self.store.save(person)

    def view(self, person: Participant) -> View:
        study = self.study
        if person.stage == "instructions":
            rules = study.model_dump(include={"instructions", "adviser", "first_answer", "ask_confidence", "feedback"})
            every_choice = [choice for choices in self.choices.values() for choice in choices]
            rules |= {"cases": study.trials + len(self.checks), "practice": len(self.practice)}
            rules |= {"helps": any(every_choice), "hands_over": (HAND_OVER,) in every_choice}
            return {"rules": rules | {"bonus": study.pay.correct}}
        if person.stage != "trial":
            return {}
        trial, turn, practice = Trial(**person.state["trial"]), person.state["turn"], len(self.practice)
        first, last = (0, practice) if turn < practice else (practice, len(person.state["items"]))
        place = {"practice": turn < practice, "number": turn - first + 1, "of": last - first}
        view: View = {
            "scene": f"{turn} {trial.step}",
            "trial": place | trial_view(study, self.items[trial.item], trial),
        }
        if study.pay.correct and not study.feedback:
            view["earned"] = 0  # a running bonus would tell which answers were right
        return view

    def image(self, person: Participant, name: str) -> Image | None:
        if person.stage != "trial":
            return None
        trial = Trial(**person.state["trial"])
        turn, _, name = name.partition("-")  # a page that is a turn behind must not get the next case's
        return images_shown(self.items[trial.item], trial).get(name) if turn == str(person.state["turn"]) else None

    def _begin(self, person: Participant) -> None:
        """Draw their arm, and the items that it has seen least. Attention checks go anywhere among them."""
        seat = enrolment.assign_arm(self.store, self.study, person)
        rng, drawn = rng_for(self.store.setting("secret"), person.pseudonym), self.store.setting("times drawn") or {}
        in_arm = np.array(drawn.setdefault(person.arm, [0] * len(self.numbers)))
        numbers = draw_items([in_arm, np.sum(list(drawn.values()), axis=0)], self.study.trials, rng)
        in_arm[numbers] += 1
        self.store.set_setting("times drawn", drawn | {person.arm: in_arm.tolist()})
        items = [self.study.main_items[number].id for number in numbers]
        for check in self.checks:
            items.insert(rng.integers(len(items) + 1), check)
        person.state |= {"seat": seat, "items": [*self.practice, *items], "turn": -1}
        person.state |= {"played": 0, "right": 0, "surplus": 0, "checks_failed": 0 if self.checks else None}
        self._next_trial(person)

    def _next_trial(self, person: Participant) -> None:
        state = person.state
        state["turn"] += 1
        if state["turn"] == len(state["items"]):
            enrolment.finish(self.study, person)
            return
        item = self.items[state["items"][state["turn"]]]
        trial = Trial(item.id, started=time.time())
        person.stage, state["trial"] = "trial", vars(trial)
        if not self.study.first_answer or item.phase == ATTENTION:
            self._give_help(person, trial)

    def _act_in_trial(self, person: Participant, trial: Trial, action: Action) -> None:
        match trial.step, action:
            case "first", Answer():
                trial.own = self._answer(trial, action)
                self._give_help(person, trial)
            case "final", Answer():
                trial.final = self._answer(trial, action)
                self._conclude(person, trial)
            case "handed over", Continue():
                trial.final = {"option": self.items[trial.item].advice, "confidence": None, "seconds": trial.seconds()}
                self._conclude(person, trial)
            case "feedback", Continue():
                self._next_trial(person)
            case _:
                raise RefusedError

    def _answer(self, trial: Trial, answer: Answer) -> dict[str, Any]:
        if answer.option >= len(self.items[trial.item].options):
            raise RefusedError("Please choose one of the options.", 400)
        if self.study.ask_confidence and not answer.confidence:
            raise RefusedError("Please say how sure you are.", 400)
        confidence = answer.confidence if self.study.ask_confidence else None
        return {"option": answer.option, "confidence": confidence, "seconds": trial.seconds()}

    def _give_help(self, person: Participant, trial: Trial) -> None:
        """In practice a selector isn't asked: its choices come in turn, from the one that shows most."""
        item, choices, state = self.items[trial.item], self.choices[str(person.arm)], person.state
        if item.phase == ATTENTION:
            trial.shown = ()
        elif item.phase == PRACTICE or len(choices) == 1:
            trial.shown, trial.propensity = sorted(choices, key=len, reverse=True)[state["turn"] % len(choices)], 1.0
        else:
            row, lead = log_row(item, trial), earlier_lead(state["surplus"], state["played"])
            own = [row.get("own_agrees", 0)], [row.get("own_belief", 0)], [lead]
            trial.context = self.study.contexts([self.numbers[item.id]], *own).iloc[0].tolist()
            trial.chosen, trial.propensity = self.selectors.choose(person, trial.context)
            trial.shown = choices[trial.chosen]
        trial.step = "handed over" if HAND_OVER in trial.shown else "final"
        if item.phase == MAIN:
            state["unanswered"] = log_row(item, trial)

    def _conclude(self, person: Participant, trial: Trial) -> None:
        item, state = self.items[trial.item], person.state
        right = trial.final["option"] == item.answer
        if item.phase == ATTENTION:
            state["checks_failed"] += not right
        elif item.phase == MAIN:
            if trial.chosen is not None:
                self.selectors.learn(person, trial.context, trial.chosen, float(right))
            row = log_row(item, trial)
            state["played"] += 1
            state["right"] += right
            state["surplus"] += row.get("own_right", 0) - row["advice_right"]
            person.earned += self.study.trial_pay(right)
            del state["unanswered"]
            self.store.record(person, "decided", row)
        if item.phase == PRACTICE or (self.study.feedback and item.phase == MAIN):
            trial.step = "feedback"
        else:
            self._next_trial(person)
