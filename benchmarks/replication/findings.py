"""What a replication reports."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from tipbench.core.report.blocks import Block, Bullets, Column, Section, Table

Basis = Literal["fitted", "predicted", "assumed"]
MEANINGS: dict[Basis, str] = {
    "fitted": "the simulated people were fitted to this figure, so agreement shows only that the model can match it.",
    "predicted": "nothing was fitted to this, so it tests the model.",
    "assumed": "this follows closely from a value that we chose without data.",
}


def name_of(population: object) -> str:
    return str(population) if isinstance(population, str | Path) else type(population).__name__


@dataclass(frozen=True)
class Finding:
    claim: str
    published: str
    simulated: str
    basis: Basis
    holds: bool
    reason: str = ""  # why it doesn't hold, or a caveat
    found_rate: float | None = None  # the share of simulated studies, of the real size, that find it


@dataclass(frozen=True)
class Replication:
    title: str
    source: str
    findings: Sequence[Finding]
    blocks: Sequence[Block] = field(default=(), repr=False)  # the rest of its part of the page
    data: Mapping[str, Any] = field(default_factory=dict, repr=False)  # for --json
    notes: Sequence[str] = ()  # on who played

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(map(asdict, self.findings))

    @property
    def tally(self) -> dict[str, dict[str, int]]:
        """By basis: how many findings there are, and how many hold."""
        held = {basis: [one.holds for one in self.findings if one.basis == basis] for basis in MEANINGS}
        return {basis: {"hold": int(sum(each)), "findings": len(each)} for basis, each in held.items() if each}

    def as_json(self) -> dict[str, Any]:
        return {"title": self.title, "source": self.source, "tally": self.tally, "findings": self.table, **self.data}

    def as_section(self) -> Section:
        counts = ", ".join(f"{n['hold']} of {n['findings']} {basis}" for basis, n in self.tally.items())
        tally = f"Findings that hold: {counts}. Only the predicted ones test the model."
        table = self.table.assign(tone=self.table["holds"].map({True: "good", False: "bad"}))
        columns = [Column("claim", "finding"), Column("holds", tone="tone"), Column("basis")]
        columns += [Column("found_rate", "studies that find it", ".0%"), Column("published"), Column("simulated")]
        details: list[Block] = []
        for holds, title, verdict in ((False, "Why some don't hold", "Doesn't hold"), (True, "Caveats", "Holds")):
            explained = [one for one in self.findings if one.reason and one.holds == holds]
            if reasons := Bullets(f"{verdict}: “{one.claim.rstrip('.')}”. {one.reason}" for one in explained):
                details.append(Section(title, [reasons]))
        rest = Section("", [*details, *self.blocks], printed=False)
        return Section(self.title, [self.source, *self.notes, tally, Table(table, columns, "Findings"), rest])
