"""`paper-pipeline`: all of the paper's method. Policy gradient at its settings, a random forest, then `q-gain`."""

from typing import Literal

from pydantic.dataclasses import dataclass

from tipbench.agents.tips.q_gain import QGain


@dataclass(frozen=True, kw_only=True)
class PaperPipeline(QGain):
    expert: Literal["reinforce"] = "reinforce"
    estimator: Literal["forest"] = "forest"

    def __post_init__(self) -> None:
        self.expert_settings.setdefault("paper", True)
        super().__post_init__()
