"""Neither compiled code nor a cached result outlives the code that made it."""

import importlib
import os
import sys
from collections import namedtuple

import numpy as np
import pytest

from tipbench.core import code_files

HEAD = "import numpy as np\nfrom tipbench.core.jit import kernel\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Write modules, and import `outer` as a new process would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for path in tmp_path.glob("*.py"):
            sys.modules.pop(path.stem, None)
        importlib.invalidate_caches()

    def write_and_import(**texts):
        for name, text in texts.items():
            (tmp_path / f"{name}.py").write_text(HEAD + text)
            os.utime(tmp_path / f"{name}.py", (0, 0))
        forget()
        return importlib.import_module("outer")

    yield write_and_import
    forget()


@pytest.mark.parametrize(
    ("inner", "used"),
    [
        ("from deepest import X", "X"),
        ("import deepest as X", "X.X"),
        ("import deepest\nX = np.arange(3) * deepest.X", "X[1]"),
        ("import deepest\n@kernel\ndef X(): return deepest.X", "X()"),
        ("import deepest\n@kernel\ndef X(value=deepest.X): return value", "X()"),
        ("import deepest, enum\nclass X(enum.IntEnum): A = deepest.X", "X.A.value"),
    ],
)
def test_a_kernel_follows_a_constant_however_it_gets_it(load, inner, used):
    def run(**texts):
        compiled = load(**texts).f
        return compiled(), sum(compiled.stats.cache_hits.values())

    assert run(outer=f"from inner import X\n@kernel\ndef f(): return {used}", inner=inner, deepest="X = 1") == (1, 0)
    assert run(deepest="X = 1\nUNUSED = 5") == (1, 1)
    assert run(deepest="X = 2") == (2, 0)


def test_signatures_saved_at_the_same_moment_keep_their_own_code(load, monkeypatch):
    double = load(outer="@kernel\ndef f(x): return x[0] * 2").f
    with monkeypatch.context() as unaware:  # each process reads the index before the other has written it
        unaware.setattr("numba.core.caching.IndexDataCacheFile._load_index", lambda self: {})
        double(np.array([2])), double(np.array([0.25]))
    double = load().f
    assert (double(np.array([2])), double(np.array([0.25])), sum(double.stats.cache_hits.values())) == (4, 0.5, 2)


def test_a_kernel_follows_the_order_of_a_named_tuples_fields(load):
    assert load(outer="@kernel\ndef f(pair): return pair.a").f(namedtuple("Pair", "a b")(1, 2)) == 1
    assert load().f(namedtuple("Pair", "b a")(1, 2)) == 2


def test_a_cached_result_follows_all_that_its_code_imports(load, tmp_path):
    outer = (
        "from tipbench.core.cache import cached_arrays\nbuilds = []\n"
        "def build():\n    import inner\n    builds.append(1)\n    return {'x': np.array(inner.X)}\n"
        f"x = int(cached_arrays('test', {tmp_path.name!r}, build)['x'])"
    )
    edits = {"outer": outer, "inner": "from deepest import X", "deepest": "X = 1"}, {"other": ""}, {"deepest": "X = 2"}
    assert [((module := load(**edit)).x, len(module.builds)) for edit in edits] == [(1, 1), (1, 0), (2, 1)]


def test_the_packages_hash_follows_a_file_in_any_of_its_folders(tmp_path, monkeypatch):
    (file := tmp_path / "kit/deep/table.toml").parent.mkdir(parents=True)
    (tmp_path / "kit/__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(code_files, "PACKAGES", ("kit",))
    hashes = []
    for second in (1, 1, 2):
        file.write_text("same")
        os.utime(file, (second, second))
        hashes.append(code_files.package_hash())
    assert hashes[0] == hashes[1] != hashes[2]
