"""Finding a kitchen by name, or drawing a new one from a seed so that an algorithm can't memorise its answers."""

import functools
import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from tipbench.core.errors import check_whole, unknown_name
from tipbench.core.files import read_toml
from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.rules import HANDOVER_TICKS, MAX_WORKERS
from tipbench.envs.kitchen.scenario import MAX_ORDERS, Scenario, parse_scenario

ROLES = ("chef", "sous-chef", "server", "porter", "baker", "runner")
RECIPES: tuple[dict[str, list[str]], ...] = (
    {"chop": [], "cook": ["chop"], "plate": ["cook"]},
    {"chop": [], "cook": ["chop"], "plate": ["cook"]},
    {"boil": [], "grill": [], "plate": ["boil", "grill"]},
    {"wash": [], "chop": ["wash"], "cook": ["chop"], "plate": ["cook"]},
    {"chop": [], "cook": ["chop"], "toast": [], "plate": ["cook", "toast"]},
    {"mix": [], "bake": ["mix"], "whip": ["mix"], "plate": ["bake", "whip"]},
)


def generate_scenario(
    seed: int,
    *,
    workers: int | None = None,
    orders: int | None = None,
    max_active_orders: int | None = None,
    recipe: dict[str, list[str]] | None = None,
) -> Scenario:
    """A kitchen with one long subtask and workers of unequal skill. What isn't given is drawn, and stays solvable."""
    sizes = ("workers", workers, MAX_WORKERS), ("orders", orders, MAX_ORDERS)
    for name, size, most in (*sizes, ("max_active_orders", max_active_orders, MAX_ORDERS)):
        if size is not None:
            check_whole(name, size, most=most)
    rng = rng_for("generated kitchen", seed)
    drawn_recipe = RECIPES[rng.integers(len(RECIPES))]
    drawn_workers, drawn_orders = int(rng.choice([2, 3, 3, 4])), int(rng.integers(3, 7))
    recipe, workers, orders = recipe or drawn_recipe, workers or drawn_workers, orders or drawn_orders
    drawn_slots = int(rng.integers(2, 4 if workers + len(recipe) < 8 else 3))
    slots = min(max_active_orders or drawn_slots, orders)

    usual = rng.uniform(1.5, 3.5, len(recipe))
    usual[rng.integers(max(1, len(recipe) - 1))] = rng.uniform(5, 9)
    times = np.maximum(1, np.rint(usual * 2 ** rng.uniform(-1.2, 1.2, (workers, len(recipe))))).astype(int)
    # A quarter more than the slowest worker for each subtask would need, which is 50 for the understaffed kitchen.
    slow_game = math.ceil(orders / min(slots, workers)) * (times.max(axis=0) + HANDOVER_TICKS).sum()
    names = [ROLES[index] if index < len(ROLES) else f"helper-{index + 1}" for index in range(workers)]
    document = {
        "orders": orders,
        "max_active_orders": slots,
        "time_limit": math.ceil(1.25 * slow_game),
        "recipe": recipe,
        "workers": {name: dict(zip(recipe, row, strict=True)) for name, row in zip(names, times.tolist(), strict=True)},
    }
    return parse_scenario(document, f"generated-{seed}")


SCENARIOS = {
    "fully-staffed": "the paper's kitchen: chef, sous-chef and server, four burgers",
    "understaffed": "the same without the chef",
    "practice": "three chefs and one taco",
    "generated-N": "a new kitchen from the seed N, such as generated-7",
}


def load_scenario(source: str | Path | Scenario) -> Scenario:
    """A built-in scenario, `generated-N`, or a TOML file, which is named by its stem."""
    if isinstance(source, Scenario):
        return source
    if isinstance(source, str) and (built_in := built_in_scenario(source)):
        return built_in
    path = Path(source)
    if not (path.suffix or path.is_file()):
        raise unknown_name("scenario", str(source), [*SCENARIOS, "or a TOML file"])
    return replace(parse_scenario(read_toml(path), path.stem, source=path), file=str(path))


@functools.lru_cache(maxsize=256)
def built_in_scenario(name: str) -> Scenario | None:
    if generated := re.fullmatch(r"generated-(\d{1,18})", name):
        return generate_scenario(int(generated[1]))
    if name in SCENARIOS and name != "generated-N":
        return parse_scenario(read_toml(Path(__file__).parent / "scenarios" / f"{name}.toml"), name)
    return None
