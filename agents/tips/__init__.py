"""Tip algorithms. One is anything with `rank(scenario, games, rng)`, which returns scored tips, best first."""

from tipbench.core.plugins import Registry

TIP_ALGORITHMS = Registry(
    "tip algorithm",
    "tipbench.tip_algorithms",
    {
        "q-gain": (f"{__name__}.q_gain:QGain", "the paper's method: the tip that most raises Q on people's games"),
        "frequency": (f"{__name__}.frequency:Frequency", "the paper's baseline: what the expert does most often"),
        "paper-pipeline": (
            f"{__name__}.paper_pipeline:PaperPipeline",
            "q-gain with the paper's policy gradient and random forest (extra `rl`)",
        ),
        "vote": (f"{__name__}.vote:Vote", "the tip that most players picked"),
        "random": (f"{__name__}.chance:RandomTips", "any count tip, at random"),
    },
)
DEFAULT_ALGORITHM = "q-gain"
