"""Runs each `tipbench` command in a fork of a process that holds the libraries, and nothing of tipbench.

Importing them takes longer than most commands do. A request is a line of JSON, and the reply is the exit code.
"""

import gc
import importlib
import json
import os
import runpy
import sys

import numba
import numpy as np

LIBRARIES = (
    *("pandas", "scipy.stats", "scipy.optimize", "sklearn.ensemble", "pydantic", "gymnasium", "jinja2", "joblib"),
    *("matplotlib.figure", "matplotlib.backends.backend_pdf", "matplotlib.backends.backend_svg"),
    *("typer", "rich.progress", "rich.table"),
)


def next_request():
    """Returns only in a fork, and exits once the tests hang up."""
    while line := sys.stdin.readline():
        if not (child := os.fork()):
            return json.loads(line)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    sys.exit()


if __name__ == "__main__":
    for library in LIBRARIES:
        importlib.import_module(library)
    numba.njit(lambda: 0)()  # numba sets itself up on first use
    gc.freeze()
    request = next_request()
    np.random.seed()  # noqa: NPY002  (a fork would share the server's draws)
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["variables"])
    for stream, path in enumerate([os.devnull, *request["outputs"]]):
        os.dup2(os.open(path, os.O_RDWR), stream)
    sys.path[:1] = [request["folder"], *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    sys.argv[1:] = request["arguments"]
    runpy.run_module("tipbench", run_name="__main__", alter_sys=True)
