"""Help for writing a plug-in: a starter of each kind, and a checker."""

from pathlib import Path
from typing import NamedTuple

from tipbench.core.errors import unknown_name
from tipbench.core.files import read_text, refuse_overwrite, write_text

STARTERS = Path(__file__).parent / "starters"


class Kind(NamedTuple):
    file: str  # its starter
    name: str  # the class in that file
    command: str  # that tries one, with {} for file.py:Name


KINDS = {
    "tip-algorithm": Kind("my_tips.py", "MyTips", "tipbench run --algorithm {} --baselines"),
    "selector": Kind("my_selector.py", "MySelector", "tipbench run --algorithm {} --baselines"),
    "expert": Kind("my_expert.py", "MyExpert", "tipbench train understaffed --expert {} --out game.csv"),
    "estimator": Kind("my_estimator.py", "MyEstimator", "tipbench run --algorithm q-gain --set estimator={}"),
    "guesser": Kind(
        "my_guesser.py",
        "MyGuesser",
        "tipbench bank build --train train.json --test test.json --guesser {} --out my.npz",
    ),
    "kitchen-population": Kind("my_cooks.py", "MyCooks", "tipbench run --track tips --population {}"),
    "quizbowl-population": Kind("my_players.py", "MyPlayers", "tipbench run --track selectors --population {}"),
}
_ALSO_CALLED = {"tip": "tip-algorithm", "tips": "tip-algorithm", "selectors": "selector", "q-estimator": "estimator"}


def kind_named(name: str) -> str:
    spelled = "-".join(name.lower().replace("_", " ").split())
    if (kind := _ALSO_CALLED.get(spelled, spelled)) not in KINDS:
        raise unknown_name("kind of plug-in", name, KINDS)
    return kind


def write_starter(kind: str, path: Path | None = None, overwrite: bool = False) -> str:
    """Write a working plug-in, and return its `file.py:Name`."""
    starter = KINDS[kind_named(kind)]
    path = path or Path(starter.file)
    if path.is_dir():
        path /= starter.file
    elif path.suffix != ".py":
        path = path.with_name(f"{path.name}.py")
    refuse_overwrite(path, overwrite)
    write_text(path, read_text(STARTERS / starter.file))
    return f"{path}:{starter.name}"
