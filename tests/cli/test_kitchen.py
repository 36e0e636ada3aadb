import pytest


def test_solve(cli):
    assert cli("solve", "understaffed", "--tip", "server:cook:1", "--json")["optimal_ticks"] == 35
    assert "the optimum is 20 ticks" in cli("solve", "fully-staffed").stdout


@pytest.mark.slow
def test_simulate_then_infer(cli, tmp_path):
    simulate = "simulate", "--study", "disrupted", "--population", "greedy", "--players", 60, "--out", "games.csv"
    assert [row["tip"] for row in cli(*simulate, "--json")["rounds"]] == ["chef:plate:0"] * 2 + [None] * 4
    written = (tmp_path / "games.csv").read_text()
    assert "already exists" in cli(*simulate, "--seed", 1, code=2).stderr
    assert (tmp_path / "games.csv").read_text() == written

    found = cli("infer", "games.csv", "--scenario", "understaffed", "--algorithm", "q-gain", "--json")
    assert found["games"] == {"finished": 240}
    assert {"tip", "text", "score"} <= set(found["tips"][0])
    assert [tip["score"] for tip in found["tips"]] == sorted((tip["score"] for tip in found["tips"]), reverse=True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("solve understafed", "Did you mean 'understaffed'"),
        ("solve missing.toml", "missing.toml: No such file"),
        ("simulate --out x.csv", "either --study, or --scenario"),
        ("simulate --study normal --population nosy --out x.csv", "Did you mean 'noisy'"),
        ("simulate --study normal --players 99999999 --out x.csv", "over the limit"),
        ("infer x.csv --scenario practice --algorithm q-gain --set slowest=2", "slowest"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(cli, tmp_path, arguments, cause):
    assert cause in cli(*arguments.split(), code=2).stderr
    assert not list(tmp_path.iterdir())
