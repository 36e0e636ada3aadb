"""A plug-in's file gets its own neighbours and data, as they are now."""

import os
import statistics
import sys

import pytest

from tipbench import InputError
from tipbench.core.code_files import plugin_needs
from tipbench.core.plugins import Registry

PARTS = Registry("part", "tipbench.none", {})
# A plug-in's text, and its neighbours. Each neighbour that ends in "=" is given its folder's number.
LAYOUTS = {
    "at the top": ("from helper import N\ndef get(): return N", {"helper.py": "N ="}),
    "in a function": ("def get():\n import helper\n return helper.N", {"helper.py": "N ="}),
    "through another": ("import a\ndef get(): return a.b.N", {"a.py": "import b", "b.py": "N ="}),
    "in a package": (
        "import kit.deep\ndef get(): return kit.N",
        {"kit/__init__.py": "from .deep import N", "kit/deep.py": "N ="},
    ),
    "with no __init__": ("from utils.more.tips import N\ndef get(): return N", {"utils/more/tips.py": "N ="}),
    "named like a library": ("from statistics import N\ndef get(): return N", {"statistics.py": "N ="}),
    "in a folder named like one": ("from json import mine\ndef get(): return mine.N", {"json/mine.py": "N ="}),
    "by name": ("import importlib\ndef get(): return importlib.import_module('helper').N", {"helper.py": "N ="}),
    "on its own path": (
        "import os, sys\nsys.path.insert(0, os.path.dirname(__file__) + '/lib')\nfrom helper import N\nget = lambda: N",
        {"lib/helper.py": "N ="},
    ),
}


def write(folder, files, number=0):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + str(number) * text.endswith("="))
        os.utime(folder / name, (1, 1))  # as an edit within the same second looks
    return f"{folder / 'mine.py'}:get"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_twins_keep_their_own_neighbours_and_see_edits(tmp_path, layout):
    text, neighbours = LAYOUTS[layout]
    files, path_before = {"mine.py": text, **neighbours}, list(sys.path)
    one, two = (write(tmp_path / f"v{number}", files, number) for number in (1, 2))
    assert plugin_needs(tmp_path / "v1/mine.py") == {tmp_path / "v1" / name for name in files}
    first, second, version = PARTS.load(one), PARTS.load(two), PARTS.version(one)
    assert (first(), second(), first()) == (1, 2, 1)
    assert PARTS.load(one) is first and PARTS.version(one) == version
    write(tmp_path / "v1", neighbours, 3)
    assert PARTS.make(one) == 3 and PARTS.version(one) != version
    assert sys.path == path_before and sys.modules["statistics"] is statistics


def test_a_folder_of_logs_hides_no_library_and_stands_for_none(tmp_path):
    text = "import json\ntry:\n import lab_logs\nexcept ImportError:\n lab_logs = 0\nget = lambda: json.dumps(lab_logs)"
    assert PARTS.make(write(tmp_path, {"mine.py": text, "json/run.py": "", "lab_logs/debug.log": ""})) == "0"
    assert plugin_needs(tmp_path / "mine.py") == {tmp_path / "mine.py"}


def test_a_file_may_import_the_library_that_it_is_named_for(tmp_path):
    write(tmp_path, {"statistics.py": "from statistics import mean"})
    assert PARTS.load(f"{tmp_path}/statistics.py:mean") is statistics.mean


def test_a_pickle_finds_its_class_among_the_neighbours(tmp_path):
    files = {"mine.py": "import pickle\nget = lambda: pickle.loads(b'cnets.small\\nNet\\n.').N"}
    files["nets/small.py"] = "class Net: N ="
    assert [PARTS.make(write(tmp_path / f"v{number}", files, number)) for number in (1, 2)] == [1, 2]


def test_a_neighbours_function_can_go_to_another_process(tmp_path):
    text = "import joblib, helper\nget = lambda: joblib.Parallel(2)([joblib.delayed(helper.seven)()])"
    assert PARTS.make(write(tmp_path, {"mine.py": text, "helper.py": "def seven(): return 7"})) == [7]


@pytest.mark.parametrize(
    "declaration",
    [
        "DATA_FILES: list[str] = ['data/w.json']",
        "DATA_FILES = 'data/w.json'",
        "NAME = 'w'\nALSO = DATA_FILES = (f'data/{NAME}.json',)",
        "DATA_FILES = []\nif True:\n DATA_FILES += ['./data/w.json']",
        "import pathlib\nDATA_FILES = sorted(pathlib.Path(__file__).parent.glob('data/*.json'))",
        "DATA_FILES = {'data'}",
        "class Mine:\n DATA_FILES = ['data/w.json']",
        "def later():\n import kit.helper",
    ],
)
def test_data_files_may_be_declared_in_any_way(tmp_path, declaration):
    write(tmp_path, {"mine.py": declaration, "data/w.json": "1", "kit/helper.py": "DATA_FILES = ['../data/w.json']"})
    assert tmp_path / "data/w.json" in plugin_needs(tmp_path / "mine.py")


def test_data_that_is_read_at_import_is_never_stale(tmp_path):
    text = "import pathlib\nDATA_FILES = ['w']\nW = pathlib.Path(__file__).with_name('w').read_text()\nget = lambda: W"
    assert [PARTS.make(write(tmp_path, {"mine.py": text, "w": value})) for value in "12"] == ["1", "2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("DATA_FILES = ['missing']", "lists 'missing'"),
        ("DATA_FILES = ['../outside']", "isn't a file in the plug-in's folder"),
        ("import kit.missing", "No module named 'kit.missing'"),
    ],
)
def test_what_is_missing_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        PARTS.load(write(tmp_path / "mine", {"mine.py": text, "../outside": "", "kit/__init__.py": ""}))


def test_a_drive_letter_isnt_taken_for_a_module():
    with pytest.raises(InputError, match="name the part in the file too"):
        PARTS.load(r"C:\ideas\mine.py")
