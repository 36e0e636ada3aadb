"""Rule algorithms. One is anything with `rank_rules(episodes, search, rng)`, which returns scored rules, best first."""

from tipbench.core.plugins import Registry

RULE_ALGORITHMS = Registry(
    "rule algorithm",
    "tipbench.rule_algorithms",
    {
        "lookahead": (
            f"{__name__}.lookahead:Lookahead",
            "ours: follows each rule forward, and checks it on held-out episodes",
        ),
        "q-gain": (
            f"{__name__}.q_gain:QGainRules",
            "the paper's method: the rule that most raises Q on people's episodes",
        ),
        "frequency": (f"{__name__}.baselines:FrequencyRules", "the paper's baseline: what the expert does most often"),
        "tree": (
            f"{__name__}.baselines:DistilledTree",
            "the leaves of a shallow tree that imitates the expert, as in VIPER",
        ),
        "random": (f"{__name__}.baselines:RandomRule", "any rule, at random"),
    },
)
DEFAULT_RULE_ALGORITHM = "lookahead"
