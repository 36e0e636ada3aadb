"""The track's kind of plug-in, and the checker's exercise for it."""

from pathlib import Path

from tipbench.agents.rules.ranking import make_rule_algorithm, rank_rules
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.tracks.plugin_kinds import EXERCISE_SEED, PluginKind, Settings, Starter
from tipbench.benchmarks.tracks.rules.controls import ALGORITHMS
from tipbench.benchmarks.tracks.rules.scoring import observed

TASKS = ("generated-1003", "blackjack")


def exercise(name: str, settings: Settings, case: int) -> object:
    episodes, search = observed(Cell("rules", TASKS[case], "noisy", name, EXERCISE_SEED, options={"episodes": 60}))
    ranking = rank_rules(episodes, make_rule_algorithm(name, **settings), search, EXERCISE_SEED)
    return [(str(entry.rule), entry.score) for entry in ranking]


RULE_ALGORITHM = PluginKind(
    name="rule-algorithm",
    registry=ALGORITHMS,
    method="rank_rules",
    starter=Starter(Path(__file__).parent / "starters" / "my_rules.py", "MyRules"),
    exercise=exercise,
    cases=("in a generated problem, with labels and numbers", "in Blackjack, whose episodes differ in length"),
    aliases=("rule", "rules"),
    last_resort=True,  # q-gain, frequency and noisy mean the kitchen's, unless this track is asked for
)
