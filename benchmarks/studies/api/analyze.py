"""`tipbench.analyze`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tipbench.benchmarks.studies.games import Logs, as_list, refuse_below, understand
from tipbench.core.report.folder import Out, check_folder
from tipbench.core.result import Result
from tipbench.core.threads import one_thread

if TYPE_CHECKING:
    from tipbench.benchmarks.studies.api.study_file import AnyStudy


@one_thread
def analyze(
    logs: Logs,
    study: "str | Path | AnyStudy | None" = None,
    *,
    scenarios: str | Path | Sequence[str | Path] = (),
    control: str | None = None,
    tips: Any = (),
    length: int | None = None,
    predicates: Mapping[str, Any] | None = None,
    ignore: str | Sequence[str] = (),
    known: str | Sequence[str] = (),
    out: Out = None,
    overwrite: bool = False,
) -> Result:
    """Analyse a study's logs, real or simulated: effects, learning, compliance and dropout.

    Args:
        logs: A CSV file, a data frame or a public study's name, or several. The columns tell their kind. Different
            logs hold different people.
        study: The design that was run, by name or file. The logs are checked against it, and pay is added up.
        scenarios: The kitchens' files, if they aren't built in or beside the logs.
        control: The arm that the others are compared with.
        tips: Tips whose following is counted in each arm. For episodes, those from `infer`, or their text.
        length: The rounds, questions or episodes in the whole study.
        predicates: For episodes, as in `infer`: those that the tips name.
        ignore: For episodes, as in `infer`.
        known: For episodes, as in `infer`.
        out: A folder for the report and the tables, or True for a new one in `results/`.
        overwrite: Whether `out` may already hold files.

    Returns:
        The analysis. Its `tables` are data frames: `arms`, `effects`, `players`, `curves` and the game's own.
    """
    refuse_below(1, length=length)
    rules = [getattr(tip, "tip", tip) for tip in ([tips] if hasattr(tips, "tip") else as_list(tips))]
    options: dict[str, Any] = {"scenarios": as_list(scenarios), "control": control, "tips": rules, "length": length}
    options |= {"predicates": predicates, "ignore": as_list(ignore), "known": as_list(known)}
    design = None
    if study:  # the designs bring in every game
        from tipbench.benchmarks.studies.api.study_file import load_study

        design = load_study(study)
    game, request = understand(logs, design, 0, **options)
    check_folder(out, overwrite, inputs := [study, *request.inputs])
    subtitle = ", ".join(log.name for log in request.logs if isinstance(log, Path))
    return replace(game.analyze(request), subtitle=subtitle).save(out, overwrite, name="analysis", inputs=inputs)
