"""What `verify` found. Verdicts lie beside the folder of entries, where only maintainers write."""

import json
import time
from pathlib import Path

from pydantic import ValidationError

from tipbench.benchmarks.authoring.checker import Finding
from tipbench.benchmarks.suites import Strict
from tipbench.core import VERSION
from tipbench.core.errors import InputError, invalid, refuse_newer
from tipbench.core.files import read_text, write_text
from tipbench.leaderboard.entries import Entry

FORMAT = 1


class Verdict(Strict):
    format: int = FORMAT
    entry_hash: str
    date: str
    tipbench: str
    seed: int
    findings: list[Finding]

    @property
    def passed(self) -> bool:
        return bool(self.findings) and all(finding.passed for finding in self.findings)


def record_verdict(entry: Entry, findings: list[Finding], seed: int) -> Path:
    date = time.strftime("%Y-%m-%d", time.gmtime())
    verdict = Verdict(entry_hash=entry.content_hash, date=date, tipbench=VERSION, seed=seed, findings=findings)
    write_text(_path(entry), verdict.model_dump_json(indent=1) + "\n")
    return _path(entry)


def read_verdict(entry: Entry) -> Verdict | None:
    """None if the entry was never verified, or has changed since."""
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
