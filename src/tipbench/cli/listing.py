"""`list`: everything that has a name."""

import typer

from tipbench.cli._shared import BENCHMARK, AsJson, print_json, print_table


def register(app: typer.Typer) -> None:
    app.command("list", rich_help_panel=BENCHMARK)(list_names)


def list_names(as_json: AsJson = False) -> None:
    """List the suites, scenarios, populations and algorithms, installed plug-ins included."""
    from tipbench.agents.estimators import ESTIMATORS
    from tipbench.agents.experts import EXPERTS
    from tipbench.agents.guessers import GUESSERS
    from tipbench.benchmarks.suites import builtin_suites, read_suite
    from tipbench.benchmarks.tracks import selectors, tips
    from tipbench.envs.kitchen.catalogue import SCENARIOS

    named = {
        "suites": {name: read_suite(name).description for name in builtin_suites()},
        "scenarios": SCENARIOS,
        "kitchen_populations": tips.POPULATIONS.descriptions(),
        "tip_algorithms": tips.ALGORITHMS.descriptions(),
        "experts": EXPERTS.descriptions(),
        "q_estimators": ESTIMATORS.descriptions(),
        "quizbowl_tasks": selectors.TASKS,
        "quizbowl_populations": selectors.POPULATIONS.descriptions(),
        "selectors": selectors.ALGORITHMS.descriptions(),
        "guessers": GUESSERS.descriptions(),
    }
    if as_json:
        print_json(named)
        return
    for kind, descriptions in named.items():
        print_table((kind.replace("_", " "), ""), descriptions.items())
