"""`q-learning`: the paper's Q-learning with one hidden layer, here with replay and a double-Q target."""

import copy
from collections.abc import Iterator

import numpy as np
from pydantic.dataclasses import dataclass

from tipbench.agents.experts.decisions import DecisionEnv, exploration, random_choices
from tipbench.agents.experts.online import PaperLearner, intervals
from tipbench.agents.experts.views import view_size
from tipbench.agents.learning import CHECKED, NEVER, Count, Size, Training, adam, torch_network
from tipbench.core.networks import Layers, layers_of

GAMES_AT_ONCE, MEMORY = 64, 200  # the last MEMORY steps of every game are replayed


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class QLearning(PaperLearner):
    batch_size: Size = 128
    target_interval: Count = 25

    def learn(self, training: Training, rng: np.random.Generator) -> Iterator[Layers]:
        import torch

        scenario, (steps, rate), size = training.scenario, self.schedule, view_size(training.scenario, self.paper)
        env = DecisionEnv(scenario, GAMES_AT_ONCE, rng, plain=self.paper, midgame=self.midgame_share)
        network = torch_network([size, self.hidden, scenario.n_actions], training.device)
        target, optimizer = copy.deepcopy(network), adam(network, rate)

        def best_choices(views: torch.Tensor) -> torch.Tensor:
            with torch.no_grad():
                return (network(views) + (1 - views[:, -scenario.n_actions :]) * NEVER).argmax(dim=1, keepdim=True)

        def tensor(values: np.ndarray) -> torch.Tensor:
            return torch.as_tensor(values, device=training.device)

        # A step's next view is the following step's view, or is of no account because the game has ended.
        seen = np.zeros((MEMORY, GAMES_AT_ONCE, size), np.float32)
        chosen = np.zeros((MEMORY, GAMES_AT_ONCE, 1), int)
        outcomes = np.zeros((2, MEMORY, GAMES_AT_ONCE, 1), np.float32)
        seen[0], _ = env.reset()
        for interval in intervals(steps):
            for step in interval:
                now, exploring = step % MEMORY, rng.random(GAMES_AT_ONCE) < exploration(step / steps)
                greedy = best_choices(tensor(seen[now])).cpu().numpy()[:, 0]
                chosen[now, :, 0] = np.where(exploring, random_choices(env.views.masks, rng), greedy)
                _, rewards, ended, _, _ = env.step(chosen[now, :, 0])
                outcomes[:, now, :, 0] = rewards, ~ended
                seen[(now + 1) % MEMORY], _ = env.reset(options={"reset_mask": ended})

                when = (step - rng.integers(min(step + 1, MEMORY - 1), size=self.batch_size)) % MEMORY
                game = rng.integers(GAMES_AT_ONCE, size=self.batch_size)
                later, (reward, goes_on) = tensor(seen[(when + 1) % MEMORY, game]), tensor(outcomes[:, when, game])
                with torch.no_grad():
                    wanted = reward + goes_on * target(later).gather(1, best_choices(later))
                values = network(tensor(seen[when, game])).gather(1, tensor(chosen[when, game]))
                optimizer.zero_grad()
                torch.nn.functional.smooth_l1_loss(values, wanted).backward()
                optimizer.step()
                if step % self.target_interval == 0:
                    target.load_state_dict(network.state_dict())
            yield layers_of(network)
