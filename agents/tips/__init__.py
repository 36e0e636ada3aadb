"""Tip algorithms. One is anything with `rank(scenario, games, rng)`, which returns scored tips, best first."""

from tipbench.core.plugins import Registry

TIP_ALGORITHMS = Registry(
    "tip algorithm",
    "tipbench.tip_algorithms",
    {
        "tailored": (f"{__name__}.tailored:Tailored", "ours: models how this cohort plays, and tries each tip on it"),
        "q-gain": (f"{__name__}.q_gain:QGain", "the paper's method: the tip that most raises Q on people's games"),
        "frequency": (f"{__name__}.frequency:Frequency", "the paper's baseline: what the expert does most often"),
        "paper-pipeline": (
            f"{__name__}.q_gain:PaperPipeline",
            "q-gain with the paper's policy gradient and random forest (extra `rl`)",
        ),
        "human-q-gain": (f"{__name__}.adherence_aware:HumanQGain", "q-gain with the players' own value function"),
        "adherence-aware": (f"{__name__}.adherence_aware:AdherenceAware", "q-gain for advice that is partly followed"),
        "vote": (f"{__name__}.simple:Vote", "the tip that most players picked"),
        "random": (f"{__name__}.simple:RandomTips", "any tip, at random"),
    },
)
DEFAULT_ALGORITHM = "tailored"
