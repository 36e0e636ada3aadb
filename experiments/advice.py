"""The model of taking advice, on the public studies."""

import pandas as pd

from experiments import listed, main
from tipbench.envs.public_studies import load_log
from tipbench.synthetic_humans.decisions.fitting import held_out_losses


def held_out_log_loss(logs: str | list[str] = "cards,exam,birds,imagenet", seed: int = 0) -> pd.DataFrame:
    """On the trials where people first disagreed or, in a log with no first answers, on all."""
    rows = {}
    for name, log in {name: load_log(name) for name in listed(logs)}.items():
        people, losses = held_out_losses(log, seed)
        scores = {model: found.get("disputes", found["all"]) for model, found in losses.items()}
        rows[name] = {"people": people, "trials": len(log), **scores}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("study")


if __name__ == "__main__":
    main(held_out_log_loss)
