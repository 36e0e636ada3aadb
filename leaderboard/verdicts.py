"""What `verify` found. Verdicts lie beside the folder of entries, each signed by whoever recorded it."""

import json
import time
from collections.abc import Collection
from pathlib import Path

from pydantic import Field, ValidationError

from tipbench.benchmarks.authoring.checker import Finding
from tipbench.benchmarks.suites import Strict
from tipbench.core import VERSION
from tipbench.core.errors import InputError, invalid, refuse_newer
from tipbench.core.files import read_text, write_text
from tipbench.core.seeding import digest
from tipbench.leaderboard.entries import Entry
from tipbench.leaderboard.signing import is_signed, own_signer, sign

FORMAT = 2  # version 1 ends at `findings`, so it is unsigned


class Verdict(Strict):
    format: int = FORMAT
    entry_hash: str
    date: str
    tipbench: str
    seed: int
    findings: list[Finding]
    seconds: dict[str, float] = Field(default_factory=dict)  # the algorithm's own in a cell of each task
    signer: str = ""
    signature: str = ""

    @property
    def passed(self) -> bool:
        return bool(self.findings) and all(finding.passed for finding in self.findings)

    def counts_for(self, entry: Entry, signers: Collection[str]) -> bool:
        return self.signer in signers and is_signed(self.signed_text(entry), self.signer, self.signature)

    def signed_text(self, entry: Entry) -> str:
        """It also binds all that entry.toml says."""
        return digest(self.model_dump(exclude={"signature"}), entry.about.model_dump())


def record_verdict(entry: Entry, findings: list[Finding], seconds: dict[str, float], seed: int) -> Path:
    verdict = Verdict(
        entry_hash=entry.content_hash,
        date=time.strftime("%Y-%m-%d", time.gmtime()),
        tipbench=VERSION,
        seed=seed,
        findings=findings,
        seconds=seconds,
        signer=own_signer(),
    )
    verdict.signature = sign(verdict.signed_text(entry))
    write_text(_path(entry), verdict.model_dump_json(indent=1) + "\n")
    return _path(entry)


def read_verdict(entry: Entry) -> Verdict | None:
    """Whoever signed it. None if there is none, or the entry has changed since."""
    if not (path := _path(entry)).is_file():
        return None
    try:
        content = json.loads(read_text(path, max_bytes=2**20))
        refuse_newer(path, isinstance(content, dict) and content.get("format"), FORMAT)
        verdict = Verdict.model_validate(content)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: not valid JSON: {error}") from error
    except ValidationError as error:
        raise invalid(path, error) from error
    return verdict if verdict.entry_hash == entry.content_hash else None


def _path(entry: Entry) -> Path:
    return entry.folder.resolve().parent.parent / "verdicts" / f"{entry.key}.json"
