"""`paper-pipeline`: all of the paper's method. Policy gradient at its settings, a random forest, then `q-gain`."""

from typing import Any, Literal

from pydantic import Field
from pydantic.dataclasses import dataclass

from tipbench.agents.tips.q_gain import QGain


@dataclass(frozen=True, kw_only=True)
class PaperPipeline(QGain):
    expert: Literal["reinforce"] = "reinforce"
    expert_settings: dict[str, Any] = Field(default_factory=lambda: {"paper": True})
    estimator: Literal["forest"] = "forest"
