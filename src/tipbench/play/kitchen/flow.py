"""The way through a kitchen study: instructions and check, practice, the rounds, the survey.

A participant's state holds `rounds`, the first of which may be practice, and `current`, an index into them.
"""

import asyncio
import functools
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from tipbench.benchmarks.studies.design import MAX_ROUNDS, Study
from tipbench.benchmarks.studies.kitchen.design import KitchenStudy
from tipbench.core.errors import InputError
from tipbench.core.seeding import digest
from tipbench.envs.kitchen.advice import demands, parse_advice, tips_in
from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.game import Assignment, Game
from tipbench.envs.kitchen.games import Ending
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.solver import try_solve
from tipbench.envs.kitchen.tips import GeneralTip, count_tips, parse_tip
from tipbench.play import enrolment
from tipbench.play.flow import Flow
from tipbench.play.kitchen import coaching
from tipbench.play.kitchen.coaching import AdviceRequest, CoachedArm
from tipbench.play.kitchen.log import write_log
from tipbench.play.kitchen.records import unplayed
from tipbench.play.kitchen.views import board_view, check_view, mistakes, recipe_view, schedule_view, skill
from tipbench.play.messages import Action, Count, RefusedError, Short
from tipbench.play.presence import Presence
from tipbench.play.store import Participant, Store

PRACTICE = 0  # its round number
PAPER_TIPS = {"fully-staffed": "chef:plate:0", "understaffed": "server:cook:2"}
POLL_SECONDS = 0.02
MAX_COMMENT = 4000

Comment = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_COMMENT)]


class Press(Action):
    kind: Literal["continue", "tick", "skip"]


class Check(Action):
    kind: Literal["check"]
    choices: list[Count] = Field(max_length=20)


class Assign(Action):
    kind: Literal["assign"]
    worker: Short
    order: Count
    subtask: Short


class Survey(Action):
    kind: Literal["survey"]
    vote: Annotated[str, StringConstraints(max_length=250)] = ""
    strategy: Comment = ""
    comments: Comment = ""


class KitchenFlow(Flow[KitchenStudy]):
    actions = (Press, Check, Assign, Survey)
    reported = ("check_attempts", "vote", "strategy", "comments", "coach_failures")
    write_log = staticmethod(write_log)

    def __init__(self, store: Store, study: KitchenStudy, casual: bool, presence: Presence) -> None:
        super().__init__(store, study, casual, presence)
        self.arms = {arm.name: study.rounds_of(arm) for arm in study.arms}
        self.kitchens = [load_scenario("practice"), *(round_.scenario for round_ in self.arms[study.arms[0].name])]
        self.coached = {arm.name: CoachedArm(store, study, arm) for arm in study.arms if arm.coach}
        self._has_pay = any(block.pay or block.bonuses for block in study.rounds)
        solution = try_solve(self.kitchens[1]) if casual else None
        self.optimal = solution and schedule_view(self.kitchens[1], solution.schedule())
        Game(self.kitchens[1]).next_tick()  # compiles the rules before anyone is waiting
        self.reload()

    def reload(self) -> None:
        self._live_game = functools.lru_cache(maxsize=4096)(lambda _, number: Game(self.kitchens[number]))

    @classmethod
    def design(cls, study: KitchenStudy) -> dict[str, Any]:
        design = super().design(study)
        for block in design["rounds"]:
            kitchen = load_scenario(block["scenario"])
            block["scenario"] = digest(kitchen.name, kitchen.fingerprint)
        for arm in design["arms"]:
            arm["coach"] = arm["coach"] and Path(arm["coach"]).name
        return design

    @staticmethod
    def casual_studies(scenario: str | None = None, **_: Any) -> dict[str, Study]:
        studies: dict[str, Study] = {}
        for source in [scenario] if scenario else PAPER_TIPS:
            name = load_scenario(source).name
            tips = [{"name": "tip", "tip": PAPER_TIPS[source]}] if source in PAPER_TIPS else []
            document = {
                "title": name,
                "practice": False,
                "rounds": [{"scenario": source, "repeat": MAX_ROUNDS}],
                "arms": [{"name": "control"}, *tips],
            }
            studies[f"kitchen/{name}"] = KitchenStudy.parse(document)
        return studies

    def menu(self) -> dict[str, Any]:
        kitchen = self.kitchens[1]
        return {"game": "kitchen", "name": kitchen.name, "workers": kitchen.workers, "arms": list(self.arms)}

    async def prepare(self, person: Participant, action: Action) -> None:
        if action.kind == "continue" and (asked := self.advice_request(person)):
            while not asked.answer.done() and asked.seconds_left():
                await asyncio.sleep(POLL_SECONDS)

    def act(self, person: Participant, action: Action) -> None:
        match person.stage, action:
            case "instructions", Press(kind="continue") if self.casual:
                self._next_round(person)
            case "instructions", Check(choices=choices):
                wrong = mistakes(choices)
                person.state |= {"mistakes": wrong, "check_attempts": person.state.get("check_attempts", 0) + 1}
                if not wrong:
                    self._next_round(person)
            case "round", Assign():
                self._assign(person, action)
            case "round", Press(kind="tick" | "skip"):
                self._advance(person, to_next_event=action.kind == "skip")
            case "summary", Press(kind="continue"):
                self._next_round(person)
            case "survey", Survey():
                self._take_survey(person, action)
            case _:
                raise RefusedError
        self.store.save(person)

    def advice_request(self, person: Participant) -> AdviceRequest | None:
        """If the person is about to start a coached round: the coach's work on their advice, begun now if need be."""
        arm = self._next_coach(person)
        return arm.ask(person, person.state["current"] + 1) if arm else None

    def _next_coach(self, person: Participant) -> CoachedArm | None:
        arm = self.coached.get(str(person.arm))
        return arm if arm and person.stage == "summary" and person.state["current"] + 1 in arm.rounds else None

    def view(self, person: Participant) -> dict[str, Any]:
        match person.stage:
            case "instructions":
                return {
                    "recipe": recipe_view(self.kitchens[1]),
                    "rounds": len(self.kitchens) - 1,
                    "practice": self.study.practice,
                    "has_bonus": any(block.bonuses for block in self.study.rounds),
                    "has_pay": self._has_pay,
                    "has_coach": bool(self.coached),
                    "time_limits": sorted({kitchen.time_limit for kitchen in self.kitchens[1:]}),
                    "check": None if self.casual else check_view(person.state.get("mistakes", [])),
                }
            case "round":
                board = board_view(self._game(person), person.state["known"])
                return {"round": self._round_view(person), "board": board}
            case "summary":
                thinking = {"thinking_seconds": coaching.PATIENCE} if self._next_coach(person) else {}
                return {"round": self._round_view(person), "summary": self._summary_view(person), **thinking}
            case "survey":
                ballot = _ballot(self.kitchens[-1]) if self.study.vote else None
                return {"ballot": ballot, "max_comment": MAX_COMMENT}
        return {}

    def _next_round(self, person: Participant) -> None:
        """Start the next round, or end the games. The arm is drawn after practice, so early leavers use up no place."""
        state = person.state
        number = state["current"] + 1 if "current" in state else int(not self.study.practice)
        if number == len(self.kitchens):
            person.stage = "done" if self.casual else "survey"
            return
        state.setdefault("rounds", [unplayed(self.kitchens[PRACTICE], None)])
        if number == 1:
            enrolment.assign_arm(self.store, self.study, person)
            state["rounds"] += [unplayed(*round_) for round_ in self.arms[str(person.arm)]]
        if (arm := self.coached.get(str(person.arm))) and number in arm.rounds:
            state["rounds"][number]["tip"] = arm.advice(person, number)
        state["current"], state["known"], person.stage = number, state.get("known", []), "round"

    def _game(self, person: Participant) -> Game:
        """The current round's game, brought up to date with its record."""
        game, record = self._live_game(person.number, person.state["current"]), _record(person)
        for tick, *assignment in record["moves"][len(game.moves) :]:
            while game.tick < tick:
                game.next_tick()
            game.assign(*assignment)
        while game.tick < record["tick"]:
            game.next_tick()
        return game

    def _assign(self, person: Participant, move: Assign) -> None:
        game = self._game(person)
        if objection := game.objection(move.worker, move.order, move.subtask):
            raise RefusedError(f"That can't be done: {objection}.")
        _record(person)["moves"].append([game.tick, move.worker, move.order, move.subtask])
        if (learned := skill(game.scenario, move.worker, move.subtask)) not in person.state["known"]:
            person.state["known"].append(learned)

    def _advance(self, person: Participant, to_next_event: bool) -> None:
        game, record, number = self._game(person), _record(person), person.state["current"]
        waits = [job.ticks_left for job in map(game.job, game.scenario.workers) if job]
        ticks = min(waits, default=1) if to_next_event else 1
        record["tick"] = min(game.tick + ticks, game.scenario.time_limit)
        game = self._game(person)
        if game.over:
            record["outcome"] = (Ending.FINISHED if game.finished else Ending.TIMED_OUT).label
            record["pay"] = 0 if number == PRACTICE else self.study.round_pay(number, game.tick, game.finished)
            person.earned += record["pay"]
            person.stage = "summary"
            self.advice_request(person)  # so that the coach thinks while they read

    def _take_survey(self, person: Participant, survey: Survey) -> None:
        try:
            vote = str(parse_tip(survey.vote, self.kitchens[-1])) if self.study.vote else ""
        except InputError as error:
            raise RefusedError("Please choose a tip.", 400) from error
        person.state |= {"vote": vote, "strategy": survey.strategy, "comments": survey.comments}
        enrolment.finish(self.study, person)

    def _round_view(self, person: Participant) -> dict[str, Any]:
        number, tip = person.state["current"], parse_advice(_record(person)["tip"])
        now, before = self.kitchens[number].workers, self.kitchens[number - 1 if number > 1 else number].workers
        return {
            "number": number,
            "of": len(self.kitchens) - 1,
            "tip": "\n".join(each.text for each in tips_in(tip)) or None,
            "tip_news": self._tip_news(person) if person.arm in self.coached and number > 1 else None,
            "left": [worker for worker in before if worker not in now],
            "arrived": [worker for worker in now if worker not in before],
        }

    def _tip_news(self, person: Participant) -> str | None:
        """How the round's advice differs from the last one's. Other words for the same advice are no news."""
        number = person.state["current"]
        before, now = (parse_advice(record["tip"]) for record in person.state["rounds"][number - 1 : number + 1])
        if demands(before, self.kitchens[number]) == demands(now, self.kitchens[number]):
            return None
        return "withdrawn" if now is None else "new" if before is None else "changed"

    def _summary_view(self, person: Participant) -> dict[str, Any]:
        number, record, scenario = person.state["current"], _record(person), self._game(person).scenario
        played = [
            {"ticks": past["tick"], "finished": past["outcome"] == Ending.FINISHED.label, "pay": past["pay"]}
            for past in person.state["rounds"][min(number, 1) : number + 1]
        ]
        block = self.study.schedule[number - 1]
        base = block.pay if number != PRACTICE and played[-1]["finished"] else 0
        paid = self._has_pay and number != PRACTICE
        summary = {"played": played, "pay": {"base": base, "bonus": round(record["pay"] - base, 6)} if paid else None}
        if not self.casual:
            return summary
        own = schedule_view(scenario, [Assignment(*move) for move in record["moves"]])
        kitchen = {"workers": scenario.workers, "subtasks": scenario.subtasks}
        return summary | {"schedules": {**kitchen, "own": own, "optimal": self.optimal}}


def _record(person: Participant) -> dict[str, Any]:
    return person.state["rounds"][person.state["current"]]


def _ballot(scenario: Scenario) -> dict[str, Any]:
    return {
        "general": [{"tip": str(tip), "text": tip.text} for tip in GeneralTip],
        "workers": scenario.workers,
        "subtasks": scenario.subtasks,
        "times": sorted({tip.times for tip in count_tips(scenario)}),
    }
