"""The guide to a decision study, command by command. One participant uses Chromium, and the rest are scripts."""

import random
import re
import shlex

import httpx
import pandas as pd
import pytest

expect = pytest.importorskip("playwright.sync_api").expect

SCRIPTED = 20


def take_part_in_a_browser(tab):
    tab.get_by_role("checkbox").check()
    tab.press("Begin", "Start the practice")
    while tab.locator(".trial").count():
        tab.keyboard.press("1")
        tab.type_key("Enter")
    expect(tab.locator(".code")).not_to_be_empty()


def take_part_by_script(client, number):
    """They guess, and then mostly take any advice."""
    rng, key = random.Random(number), {"Authorization": f"{number:048}"}
    view = client.post("api/join", headers=key, json={"participant": f"p{number}", "agreed": True}).json()
    while view["stage"] != "done":
        action, trial = {"kind": "continue"}, view.get("trial", {})
        if trial.get("step") in ("first", "final"):
            options = (trial["advice"] if rng.random() < 0.6 else None, trial["own"], rng.randrange(2))
            action = {"kind": "answer", "option": next(option for option in options if option is not None)}
        view = client.post(
            "api/move", headers=key, json={"request": "r", "step": view["step"], "action": action}
        ).json()


@pytest.mark.slow
def test_from_items_to_a_paper_s_table(repository, tmp_path, cli, serve, visit):
    guide, printed = (repository / "docs/decision-studies.md").read_text(encoding="utf-8"), []
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", guide, re.S | re.M):
        if language == "toml":
            (tmp_path / "study.toml").write_text(block)
            continue
        for _, *arguments in map(shlex.split, block.splitlines()):
            if arguments[:2] != ["play", "--study"]:
                printed += cli(*arguments).stdout.split()
                continue
            server = serve(*arguments[1:])
            take_part_in_a_browser(visit(f"{server.url}?participant=browser"))
            with httpx.Client(base_url=server.url, timeout=120, trust_env=False) as client:
                for number in range(SCRIPTED):
                    take_part_by_script(client, number)

    for figure in re.findall(r"recruit \d+|-?\d\.\d{3}", guide):
        assert figure in " ".join(printed), f"The guide's {figure} is out of date."
    log, arms = pd.read_csv(tmp_path / "logs/decisions.csv"), pd.read_csv(tmp_path / "paper/arms.csv", index_col="arm")
    accuracy = log.groupby("condition").final_right.mean()
    assert len(log) == (1 + SCRIPTED) * 12 and arms["completed"].tolist() == [7, 7, 7]
    assert arms["accuracy"].to_dict() == pytest.approx(accuracy.to_dict())
    assert arms["cost"].sum() == pytest.approx(pd.read_csv(tmp_path / "pay.csv")["earned"].sum())
    assert "explained" in (tmp_path / "paper/tables.tex").read_text()
