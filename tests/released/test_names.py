"""Every name, command and option that the docs and starters of release 0.1.0 show, but for the changelog's breaks."""

import importlib

import pytest
import typer

from tipbench.cli import build_app

NAMES = {
    "tipbench": """CountTip Games InputError Scenario ScoredTip Training check_plugin count_tips expert_game
        generate_scenario load_d3rlpy load_scenario make_sb3_env make_selector parse_tip rank_tips read_games run
        simulate solve standard_configurations standings start_wandb to_d3rlpy train_estimator train_expert
        write_d3rlpy write_minari write_traces""",
    "tipbench.agents.experts": "Expert",
    "tipbench.agents.experts.rollouts": "ticks_to_go",
    "tipbench.agents.guessers.build": "build_bank",
    "tipbench.agents.guessers.splits": "split_questions",
    "tipbench.benchmarks.tracks.selectors": "make_trial",
    "tipbench.envs.kitchen.cohorts": "Cohort Round",
    "tipbench.envs.kitchen.plans": "quota_of",
    "tipbench.envs.kitchen.states": "action_masks observe successors",
    "tipbench.envs.quizbowl.bank": "Bank load_bank save_bank",
    "tipbench.envs.quizbowl.configurations": "ALTERNATIVES",
    "tipbench.envs.quizbowl.context": "FEATURES",
    "tipbench.envs.quizbowl.logs": "read_log write_log",
    "tipbench.envs.quizbowl.questions": "read_questions",
    "tipbench.envs.quizbowl.tournament": "",
    "tipbench.envs.sb3": "SB3VecEnv",
    "tipbench.synthetic_humans.kitchen.voting": "Ballot",
    "tipbench.synthetic_humans.quizbowl.fit_log": "fit_population",
}
OPTIONS = {
    "analyze": "--control --json --length --out --scenario --study --tip",
    "bank build": """--guesser --json --known-answers-only --min-questions --no-text --out --overwrite --sample --seed
        --set --test --test-year --train --tune""",
    "bank download": "--out --url",
    "bank show": "",
    "calibrate": "--leave-out --out",
    "check": "--kind --set",
    "compare": "--focus --latex --leaderboard --markdown",
    "dataset": "--format --out --overwrite --players --seed --standard --traces",
    "evaluate": "--condition --selector",
    "fit": "--out",
    "infer": "--algorithm --scenario --set",
    "leaderboard add": "--author --built-in --code --method --name --overwrite --track",
    "leaderboard build": "--entries --markdown --top",
    "leaderboard check": "",
    "leaderboard verify": "--bank --cells --kitchens --record --seed",
    "list": "",
    "new": "",
    "pilot": """--json --no-sensitivity --out --players --pool --population --rounds --scenario --selector --study --tip
        --trials""",
    "play": "--database --host --study",
    "play export": "--idle-minutes --out --payments",
    "play progress": "",
    "play release": "",
    "play start": "",
    "replicate": "--game",
    "run": """--algorithm --baselines --jobs --out --overwrite --population --resume --scheduler --seed --set --suite
        --time-limit --track --wandb""",
    "simulate": "--out --phase --players --population --rounds --scenario --seed --study",
    "solve": "--tip",
    "train": "--device --expert --games --model --out --players --population --wandb",
}


@pytest.fixture(autouse=True)
def released():
    """These tests need no copy of the released files."""


@pytest.mark.parametrize("module", NAMES)
def test_released_names_still_import(module):
    found = importlib.import_module(module)
    assert [name for name in NAMES[module].split() if not hasattr(found, name)] == []


def test_released_commands_still_take_their_options():
    root = typer.main.get_command(build_app())
    for words, options in OPTIONS.items():
        command = root
        for word in words.split():
            command = command.commands[word]
        taken = {option for parameter in command.params for option in (*parameter.opts, *parameter.secondary_opts)}
        assert set(options.split()) <= taken, words
