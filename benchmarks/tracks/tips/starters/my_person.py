"""A kitchen person: they like quick jobs, and most of them follow a count tip."""

import tipbench


class MyPerson:
    def __init__(self, adherence: float = 0.7) -> None:
        """Each argument is a setting: `options.population_settings` in a suite file."""
        self.adherence = adherence

    def move(self, sight: tipbench.Sight) -> int:
        """Return one of `sight.legal`, where 0 waits. `sight.text` is what a participant would see, as a prompt.

        One object answers for everyone, so keep what a person remembers in `sight.memory`, and draw from `sight.rng`.
        """
        jobs = sight.legal[1:]
        if sight.traits[0] < self.adherence:
            jobs = [action for action in jobs if not sight.breaks_tip(action)]
        return min(jobs, key=lambda action: sight.job(action).ticks * sight.rng.lognormal(0, 0.7), default=0)
