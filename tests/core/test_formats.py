import json

import numpy as np
import pytest
from pydantic import BaseModel

from tipbench.core.errors import InputError
from tipbench.core.formats import Format

FORMAT = Format("a menu", 2, marks={"game": "kitchen"})


class Menu(BaseModel, extra="forbid"):
    dishes: int


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.toml", 'game = "kitchen"\nformat_version = 1\ndishes = 3\nfit = 0'),
        ("a.json", json.dumps(FORMAT.header | {"dishes": 3})),
    ],
)
def test_this_version_and_earlier_ones_load(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert FORMAT.load(tmp_path / name, Menu, without=["fit"]) == Menu(dishes=3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"game": "kitchen", "format_version": 3, "new": 1}', "format 3, from a newer tipbench"),
        ('{"game": "quizbowl", "format_version": 3}', 'isn\'t a menu, which has game = "kitchen"'),
        ("[]", "isn't a menu"),
        ("{", "not valid JSON"),
        ('{"game": "kitchen", "dishes": "many"}', "dishes: "),
    ],
)
def test_any_other_file_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=f"a.json: .*{cause}"):
        FORMAT.load(tmp_path / "a.json", Menu)


def test_arrays_load_from_a_file_or_bytes_unless_they_are_damaged(tmp_path):
    def prices(file, name="prices"):
        with FORMAT.arrays(file, source="menu") as (about, arrays):
            return about["format_version"], arrays[name].tolist()

    np.savez(path := tmp_path / "a.npz", about=json.dumps(FORMAT.header), prices=[1, 2])
    assert prices(path) == prices(path.read_bytes()) == (2, [1, 2])
    for file, name in ((path, "absent"), (path.read_bytes()[:-30], "prices"), (b"", "prices")):
        with pytest.raises(InputError, match="isn't a menu, or it is damaged"):
            prices(file, name)
    np.savez(path, about=json.dumps(FORMAT.header | {"format_version": 3}))
    with pytest.raises(InputError, match="newer"):
        prices(path)
