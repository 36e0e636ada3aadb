"""Every name, command and option that the docs and starters of each release show, but for the changelog's breaks."""

import importlib

import pytest
import typer

from tipbench.cli import build_app

NAMES = {
    "tipbench": """Briefing Condition CountTip Decisions Episodes Games InputError PolicyCoach Problem Rule Scenario
        ScoredRule ScoredTip Search Sight Sights Training add_entry analyze build_bank build_leaderboard calibrate
        check_entries check_plugin clone compare count_tips describe_bank download_qanta download_studies estimate_value
        evaluate expert_game export_study fit generate_scenario infer inspect_cell list_names load_bank load_d3rlpy
        load_log load_problem load_scenario load_study make_datasets make_sb3_env make_selector parse_tip pilot predict
        problem_from_env rank_tips read_episodes read_games read_results release_participant replicate run simulate
        simulate_episodes simulate_log solve standard_configurations standings start_tournament start_wandb
        study_progress to_d3rlpy train train_estimator train_expert verify_entries write_d3rlpy write_minari
        write_starter write_traces""",
    "tipbench.agents.experts": "Expert",
    "tipbench.agents.experts.rollouts": "ticks_to_go",
    "tipbench.agents.guessers.build": "build_bank",
    "tipbench.agents.guessers.splits": "split_questions",
    "tipbench.benchmarks.suites.versions": "record_version",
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
    "tipbench.synthetic_humans.kitchen.play": "Intent Styles play_games",
    "tipbench.synthetic_humans.kitchen.simulation": "start_cohort",
    "tipbench.synthetic_humans.kitchen.voting": "Ballot",
    "tipbench.synthetic_humans.quizbowl.fit_log": "fit_population",
}
OPTIONS = {
    "analyze": "--control --json --length --out --overwrite --scenario --study --tip",
    "bank build": """--guesser --json --known-answers-only --min-questions --no-text --out --overwrite --sample --seed
        --set --test --test-year --train --tune""",
    "bank download": "--json --out --overwrite --url",
    "bank show": "--json",
    "calibrate": "--json --leave-out --out --overwrite --seed",
    "check": "--json --kind --set",
    "clone": "--json --out --overwrite --scenario --seed --source",
    "compare": "--focus --json --latex --leaderboard --markdown --overwrite",
    "dataset": "--format --json --no-show-tip --out --overwrite --players --seed --standard --traces",
    "download": "--from --json",
    "evaluate": "--condition --json --logging-policy --seed --selector --set",
    "fit": "--bank --json --out --overwrite --scenario --seed --study",
    "infer": """--actions --algorithm --compliance --features --json --max-conditions --out --overwrite --predicate --q
        --scenario --seed --set""",
    "inspect": "--algorithm --json --out --overwrite --population --row --seed --task --track",
    "leaderboard add": "--algorithm --author --built-in --code --division --json --method --name --overwrite --track",
    "leaderboard build": "--entries --json --markdown --out --overwrite --top",
    "leaderboard check": "--json",
    "leaderboard verify": "--bank --cells --jobs --json --kitchens --record --seed",
    "list": "--json",
    "new": "--json --overwrite",
    "pilot": """--json --no-sensitivity --out --overwrite --players --pool --population --rounds --scenario --seed
        --selector --study --tip --trials""",
    "play": "--bank --database --host --json --scenario --selector --study",
    "play export": "--idle-minutes --json --out --overwrite --payments --prolific-bonuses",
    "play progress": "--idle-minutes --json",
    "play release": "--json",
    "play start": "--json",
    "predict": "--json --out --overwrite --population",
    "replicate": "--game --json --out --overwrite --seed",
    "run": """--algorithm --baselines --dry-run --jobs --json --out --overwrite --population --resume --scheduler --seed
        --set --suite --sweep --task --time-limit --track --wandb""",
    "simulate": "--json --out --overwrite --phase --players --population --rounds --scenario --seed --study --tip",
    "solve": "--json --tip",
    "train": "--device --expert --games --json --model --out --overwrite --players --population --seed --set --wandb",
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
