import importlib
import pkgutil
import sys

import pytest

import experiments
from experiments.speed import speeds


def test_every_script_imports():
    names = [module.name for module in pkgutil.iter_modules(experiments.__path__)]
    assert "speed" in names and all(importlib.import_module(f"experiments.{name}").__doc__ for name in names)


@pytest.mark.slow
def test_a_script_takes_settings_and_prints_its_table(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["speed", "only=single kitchen"])
    experiments.main(speeds)
    ours, peer, ratio = (float(word.replace(",", "")) for word in capsys.readouterr().out.split()[-3:])
    assert ratio == pytest.approx(ours / peer, abs=0.001)
