import contextlib
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings

# Set before any library loads: one thread a test process, and W&B never leaves the machine.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", WANDB_MODE="offline", WANDB_ERROR_REPORTING="false")
os.environ["TIPBENCH_REUSE_CELLS"] = "0"  # a test that runs a cell twice means it

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def seed_everything(name):
    """Make unseeded draws repeat: those of random, secrets, NumPy (and so Gymnasium) and, once imported, torch."""
    import numpy as np

    random.seed(0)
    random._urandom = random.Random(name).randbytes  # behind `secrets`; by name, so that no two tokens are the same
    np.random.seed(0)  # noqa: NPY002
    np.random.bit_generator.randbits = random.Random(0).getrandbits  # the entropy of a generator made with no seed
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(0)


def pytest_itemcollected(item):
    if "browser" in (item.path.parent.name, *item.fixturenames):
        item.add_marker(pytest.mark.slow)


# Before each fixture too, so that a shared one is the same whichever test asks for it first.
@pytest.hookimpl(tryfirst=True)
def pytest_fixture_setup(fixturedef):
    seed_everything(fixturedef.argname)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """No test hands its draws, working folder, variables or import path on to the next."""
    seed_everything("the test itself")
    with contextlib.chdir("."), mock.patch.dict(os.environ), mock.patch.object(sys, "path", sys.path.copy()):
        return (yield)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["TIPBENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def repository():
    return Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared(repository):
    """The folder of source data beside the checkout, which isn't distributed."""
    folder = repository.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the source data in ../shared isn't distributed with the project")
    return folder


@pytest.fixture(scope="session")
def run_command(repository, tmp_path_factory):
    """Run `tipbench ...` in a process of its own. It is a fork of command_server.py, unless it must be `fresh`."""
    outputs = [tmp_path_factory.mktemp("command") / name for name in ("stdout", "stderr")]
    script = repository / "tests" / "command_server.py"

    def run(arguments, folder, fresh=False):
        arguments = list(map(str, arguments))
        if fresh or not hasattr(os, "fork"):
            command = [sys.executable, "-m", "tipbench", *arguments]
            return subprocess.run(command, cwd=folder, capture_output=True, text=True)
        for path in outputs:
            path.write_text("")
        request = {"arguments": arguments, "folder": folder, "variables": dict(os.environ), "outputs": outputs}
        print(json.dumps(request, default=str), file=server.stdin, flush=True)
        code = int(server.stdout.readline())
        return subprocess.CompletedProcess(arguments, code, *(path.read_text() for path in outputs))

    with subprocess.Popen([sys.executable, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        yield run
        server.kill()


@pytest.fixture
def cli(run_command, tmp_path):
    """Run `tipbench ...` in `tmp_path`, and check its exit code. With --json, parse its output."""

    def run(*arguments, code=0, fresh=False):
        done = run_command(arguments, tmp_path, fresh)
        assert done.returncode == code, done.stdout + done.stderr
        assert code != 2 or "Traceback" not in done.stderr, done.stderr
        return json.loads(done.stdout) if code == 0 and "--json" in arguments else done

    return run


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("there is no chromium on PATH")
    sync_api.expect.set_options(timeout=120_000)
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)
