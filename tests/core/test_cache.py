import os
import subprocess
import sys

import numpy as np
import pytest

from tipbench.core.cache import cache_folder, cached_arrays, read_entry, write_entry
from tipbench.core.errors import InputError
from tipbench.core.files import replacing
from tipbench.core.seeding import derive_seed


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-20], lambda data: data[:300] + b"x" + data[301:], lambda _: b""]
)
def test_an_entry_is_built_once_and_again_when_damaged(tmp_path, damage):
    builds = []

    def fetch():
        return cached_arrays(tmp_path.name, "key", lambda: builds.append(1) or {"a": np.arange(100)})["a"].sum()

    assert (fetch(), fetch(), len(builds)) == (4950, 4950, 1)
    (entry,) = (cache_folder() / "computed" / tmp_path.name).iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert (fetch(), fetch(), len(builds)) == (4950, 4950, 2)


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "a.txt") as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_seeds_are_the_same_in_a_fresh_process():
    script = "from tipbench.core.seeding import derive_seed; print(derive_seed('a', 1))"
    assert int(subprocess.check_output([sys.executable, "-c", script])) == derive_seed("a", np.int64(1))


@pytest.mark.slow
def test_compiled_code_is_cached_outside_an_unwritable_folder_and_follows_what_it_calls(tmp_path):
    def run(value):
        (tmp_path / "inner.py").write_text(f"from tipbench.core.jit import kernel\n@kernel\ndef f(): return {value}\n")
        script = "from outer import g; print(g(), sum(g.stats.cache_hits.values()))"
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "home")}
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True).split()

    (tmp_path / "__pycache__").touch()  # unlike permissions, this stops root too
    (tmp_path / "outer.py").write_text(
        "from tipbench.core.jit import kernel\nfrom inner import f\n@kernel\ndef g(): return f()\n"
    )
    assert [run(1), run(1), run(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]


@pytest.mark.slow
def test_compiled_code_survives_a_damaged_cache_and_having_none(tmp_path):
    def run(**environment):
        command = [sys.executable, "-c", "from inner import f; print(f(), sum(f.stats.cache_hits.values()))"]
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | environment, text=True).split()

    (tmp_path / "inner.py").write_text("from tipbench.core.jit import kernel\n@kernel\ndef f(): return 7\n")
    assert run() == ["7", "0"]
    for entry in tmp_path.glob("__pycache__/*.nb?"):
        entry.write_bytes(entry.read_bytes()[:40])
    assert (run(), run()) == (["7", "0"], ["7", "1"])
    (tmp_path / "__pycache__").rename(tmp_path / "aside")
    (tmp_path / "__pycache__").touch()
    assert run(XDG_CACHE_HOME=str(tmp_path / "inner.py")) == ["7", "0"]


def test_the_cache_keeps_to_its_limit_and_drops_what_was_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.setenv("TIPBENCH_CACHE", str(tmp_path))
    monkeypatch.setenv("TIPBENCH_CACHE_MB", "1")
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "mine.zip").write_bytes(bytes(10))
    for number in range(150):
        write_entry("test", number, bytes(30_000))
        entries = list(tmp_path.glob("computed/*/*"))
        assert sum(entry.stat().st_size for entry in entries) <= 10**6
        for entry in entries:  # a file's clock is too coarse to tell them apart
            os.utime(entry, (0, entry.stat().st_mtime - 10))
        assert read_entry("test", 0)
    assert read_entry("test", 149) and not read_entry("test", 1) and (tmp_path / "models" / "mine.zip").exists()
    monkeypatch.setenv("TIPBENCH_CACHE_MB", "0")
    assert read_entry("test", 0) is None
    monkeypatch.setenv("TIPBENCH_CACHE_MB", "1GB")
    with pytest.raises(InputError, match="whole number of megabytes"):
        read_entry("test", 0)


def test_arrays_of_every_kind_come_back_as_they_were(tmp_path):
    records = np.zeros((2, 3), np.dtype([("a", "i2"), ("b", "f8", 2)], align=True))
    arrays = {"records": records, "text": np.array("é\n"), "none": np.zeros((0, 4)), "turned": np.eye(2, 3).T}
    arrays |= {"scalar": np.float32(0.1), "empty text": np.array(""), "no words": np.array([], str)}
    for _ in range(2):
        found = cached_arrays(tmp_path.name, "key", lambda: arrays)
        assert list(found) == list(arrays)
        for name, array in arrays.items():
            np.testing.assert_array_equal(found[name], array, strict=True)
