import pytest

import tipbench
from experiments import scaling
from tipbench.core.errors import InputError


@pytest.mark.slow
def test_every_suite_that_is_timed_can_be_planned_and_its_log_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scaling._write_inputs(tmp_path, 1)
    runs = [work.command.format(n=work.size).split() for work in scaling.WORK if work.command.startswith("run")]
    assert len(runs) == 4
    for _, _, suite, *_ in runs:
        assert list(tipbench.run(suite, dry_run=True)) == ["population", "games"]
    assert len(tipbench.predict("log-200.csv", tipbench.fit("log-200.csv"))) == 200 * scaling.TRIALS


def test_a_choice_of_no_command_is_refused():
    with pytest.raises(InputError, match="No command has 'dance'"):
        scaling.scaling("dance")
