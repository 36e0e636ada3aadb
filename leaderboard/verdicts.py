"""What `verify` found. Verdicts lie beside the folder of entries, and lapse when their entry changes."""

import time
from pathlib import Path

from pydantic import Field

from tipbench.benchmarks.authoring.checker import Finding
from tipbench.benchmarks.suites import Strict
from tipbench.core import VERSION
from tipbench.core.files import write_text
from tipbench.core.formats import Format
from tipbench.core.seeding import digest
from tipbench.leaderboard.entries import Entry

FORMAT = Format("a verdict", version=3, key="format")  # version 1 ends at `findings`, and 2 has a signature


class Verdict(Strict):
    format: int = FORMAT.version
    entry_hash: str
    about_hash: str = ""  # of entry.toml, from version 3
    date: str
    tipbench: str
    seed: int
    findings: list[Finding]
    seconds: dict[str, float] = Field(default_factory=dict)  # the algorithm's own in a cell of each task

    @property
    def passed(self) -> bool:
        return bool(self.findings) and all(finding.passed for finding in self.findings)

    def is_of(self, entry: Entry) -> bool:
        """Whether the entry is as it was when it was verified."""
        return self.entry_hash == entry.content_hash and self.about_hash in ("", digest(entry.about.model_dump()))


def record_verdict(entry: Entry, findings: list[Finding], seconds: dict[str, float], seed: int) -> Path:
    verdict = Verdict(
        entry_hash=entry.content_hash,
        about_hash=digest(entry.about.model_dump()),
        date=time.strftime("%Y-%m-%d", time.gmtime()),
        tipbench=VERSION,
        seed=seed,
        findings=findings,
        seconds=seconds,
    )
    write_text(_path(entry), verdict.model_dump_json(indent=1) + "\n")
    return _path(entry)


def read_verdict(entry: Entry) -> Verdict | None:
    """Even one that has lapsed."""
    return FORMAT.load(_path(entry), Verdict, without=["signer", "signature"]) if _path(entry).is_file() else None


def _path(entry: Entry) -> Path:
    return entry.folder.resolve().parent.parent / "verdicts" / f"{entry.key}.json"
