import subprocess
import sys

import pytest

DRAWS = """
import random
import numpy as np
from tipbench.core.global_generators import seeded_globals

for seed in (1, 1, 2):
    with seeded_globals(seed):
        first = random.random()
        import torch
        print(first, random.random(), np.random.random(), torch.rand(1).item())
"""


@pytest.mark.slow
def test_draws_are_the_same_whether_or_not_torch_was_imported_first():
    pytest.importorskip("torch")
    lazy, eager, other = subprocess.check_output([sys.executable, "-c", DRAWS], text=True).splitlines()
    assert lazy == eager and not set(lazy.split()) & set(other.split())
