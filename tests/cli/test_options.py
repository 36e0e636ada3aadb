"""A command hands its options to a public function by name, which no type checker can follow."""

import inspect
import re

import pytest

import tipbench
from tipbench import cli

GROUPS = cli.bank.app, cli.leaderboard.app, cli.play.app
COMMANDS = [command.callback for app in (cli.build_app(), *GROUPS) for command in app.registered_commands]


@pytest.mark.parametrize("command", [one for one in COMMANDS if "given(locals()" in inspect.getsource(one)])
def test_each_option_is_an_argument_of_the_public_function(command):
    source = inspect.getsource(command)
    function = getattr(tipbench, re.search(r"(\w+)\(\s*\*\*(arguments|given)", source)[1])
    own = re.findall(r"\w+", re.search(r"given\(locals\(\)(.*?)\)", source)[1])
    inspect.signature(function).bind(**dict.fromkeys(inspect.signature(command).parameters.keys() - {"as_json", *own}))
