"""Joining a study, being recognised again, being given an arm, and finishing or leaving."""

import secrets
import time
from collections import Counter
from collections.abc import Sequence

from tipbench.benchmarks.studies.design import Study
from tipbench.benchmarks.studies.statuses import DROPPED_OUT, FINISHED, PLAYING
from tipbench.core.errors import InputError
from tipbench.core.seeding import digest
from tipbench.play.messages import Join, RefusedError
from tipbench.play.store import Participant, Store
from tipbench.play.studies import STUDY, Studies

MIN_KEY_LENGTH = 32
CODE_LETTERS = "ACDEFGHJKLMNPQRTUVWXY"  # none that is easily misread, and nothing that a spreadsheet takes for a number


def places_in_arm(study: Study) -> int:
    """Room for the planned players, and for many who leave."""
    return max(4 * study.players, 500)


def find(store: Store, key: str) -> Participant | None:
    """The participant whose browser holds `key`. An id alone opens nothing, because others may know it."""
    return next(iter(store.participants("key_hash = ?", digest(key))), None)


def join(store: Store, studies: Studies, key: str, request: Join) -> Participant:
    if len(key) < MIN_KEY_LENGTH:
        raise RefusedError("This browser sent no key. Reload the page.", 401)
    return find(store, key) or _admit(store, studies, key, request)


def assign_arm(store: Store, study: Study, person: Participant, beside: Sequence[Participant] = ()) -> int:
    """Draw among the smallest arms, so that sizes never differ by more than one. Returns their place in the arm.

    The arms that are rarest among those `beside` them in a room come first, so that the same holds in each room.
    """
    if person.arm is not None:
        return 0  # a casual player, who chose it and has it alone
    query = "SELECT arm, count(*) FROM participants WHERE study = ? GROUP BY arm"
    in_study, in_room = Counter(dict(store.execute(query, person.study))), Counter(other.arm for other in beside)
    sizes = {arm.name: (in_room[arm.name], in_study[arm.name]) for arm in study.arms}
    person.arm = secrets.choice([name for name, size in sizes.items() if size == min(sizes.values())])
    store.save(person)
    return in_study[person.arm]


def finish(study: Study, person: Participant) -> None:
    person.stage = "done"
    person.earned += study.pay.completion


def status_of(person: Participant, idle_minutes: float) -> str:
    """The one definition that progress, the payments and, through the logs, `analyze` go by."""
    if person.stage == "done":
        return FINISHED
    has_gone = person.stage == "missed" or time.time() - person.active >= 60 * idle_minutes
    return DROPPED_OUT if has_gone else PLAYING


def release(store: Store, platform_id: str) -> Participant:
    """Retire the participant's key, and let the next other browser that brings their id carry on."""
    for person in store.participants("platform_id = ?", platform_id.strip()):
        if person.key_hash:
            person.state.setdefault("retired_keys", []).append(person.key_hash)
        person.key_hash = None
        store.save(person)
        return person
    raise InputError(f"{store.path}: nobody has joined with the id {platform_id!r}.")


def _admit(store: Store, studies: Studies, key: str, request: Join) -> Participant:
    if studies.casual:
        study = studies.named.get(request.study)
        if study is None or request.arm not in [arm.name for arm in study.arms]:
            raise RefusedError("That game isn't on offer. Reload the page.", 400)
        return _enrol(store, key, None, request.study, request.arm)

    study = studies.named[STUDY]
    if not (request.participant and request.participant.isprintable()):
        raise RefusedError("Please enter your participant ID.", 400)
    if study.consent and not request.agreed:
        raise RefusedError("Please agree to take part first.", 400)
    for person in store.participants("platform_id = ?", request.participant):
        return _hand_over(store, person, key)
    if store.value("SELECT count(*) FROM participants") >= places_in_arm(study) * len(study.arms):
        raise RefusedError("Sorry, this study is full.")
    person = _enrol(store, key, request.participant, STUDY, None)
    store.record(person, "consent", {"text": study.consent})
    return person


def _hand_over(store: Store, person: Participant, key: str) -> Participant:
    if digest(key) in person.state.get("retired_keys", ()):
        raise RefusedError("The researcher has moved your place out of this browser. Please carry on in your new one.")
    if person.key_hash:
        raise RefusedError(
            "This ID has already started in another browser. To carry on here, open your resume link, which is under "
            "“Resume link” at the top of the page there. If you have neither, ask the researcher to release your ID."
        )
    person.key_hash = digest(key)
    store.save(person)
    return person


def _enrol(store: Store, key: str, platform_id: str | None, study: str, arm: str | None) -> Participant:
    now = time.time()
    person = Participant(
        number=1 + (store.value("SELECT max(number) FROM participants") or 0),
        key_hash=digest(key),
        platform_id=platform_id,
        pseudonym=f"p{secrets.token_hex(6)}",
        code="".join(secrets.choice(CODE_LETTERS) for _ in range(8)),
        study=study,
        arm=arm,
        stage="instructions",
        step=0,
        earned=0.0,
        joined=now,
        active=now,
        state={},
    )
    store.add(person)
    return person
