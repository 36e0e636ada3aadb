"""Reading, writing and downloading files without losing anything."""

import functools
import hashlib
import os
import tomllib
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tipbench.core.errors import InputError

TIMEOUT_SECONDS = 60
Received = Callable[[int, int | None], None]  # the bytes so far, and the size if the server gave one


def read_text(path: Path | str, max_bytes: int = 2**30) -> str:
    """The text of a UTF-8 file, with or without a byte-order mark."""
    try:
        if Path(path).stat().st_size > max_bytes:
            raise InputError(f"{path}: the file is over the limit of {max_bytes / 2**20:,.0f} MiB.")
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} isn't UTF-8 text. Save the file as UTF-8.") from error


def read_toml(path: Path | str) -> dict[str, Any]:
    text = read_text(path, max_bytes=2**24)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from error


def file_hash(path: Path) -> str:
    """The SHA-256 of a file. A large one is read again only once the system says that it has changed."""
    status = path.stat()
    read = _hash if status.st_size > 2**20 else _hash.__wrapped__
    return read(path.absolute(), (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@functools.lru_cache(maxsize=1024)
def _hash(path: Path, revision: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def refuse_overwrite(path: Path, overwrite: bool) -> None:
    """Call before the work starts, so that the user doesn't wait for the refusal."""
    if Path(os.path.realpath(path)).exists() and not overwrite:
        raise InputError(f"{path} already exists. Choose another name, or pass --overwrite.")
    folder = next(parent for parent in (*path.absolute().parents, Path()) if parent.exists())
    if not folder.is_dir():
        raise InputError(f"{path} can't be written: {folder} isn't a folder.")


def check_destinations(outputs: Iterable[Path | str | None], inputs: Iterable[object], overwrite: bool) -> None:
    """Refuse outputs that would land on an input or on each other, even with `overwrite`. Call before the work starts.

    An output is a file, or a folder that is replaced whole. An input is a file, a folder or a `file.py:Name`. None,
    and inputs that name nothing on disk, such as built-ins, are passed over.
    """
    written = [Path(output) for output in outputs if output is not None]
    named = (str(source) for source in inputs if isinstance(source, str | Path))
    read = [path for name in named for path in (name, name.rpartition(":")[0]) if path and Path(path).exists()]
    for number, output in enumerate(written):
        for source in read:
            if _holds(output, source) or _holds(source, output):
                raise InputError(f"Writing {output} would replace the input {source}. Choose another output.")
        for other in written[:number]:
            first, second = (Path(os.path.realpath(path).casefold()) for path in (other, output))  # as macOS sees them
            if first.is_relative_to(second) or second.is_relative_to(first) or _holds(other, output):
                raise InputError(f"The outputs {other} and {output} would replace each other. Give each its own name.")
    for output in written:
        refuse_overwrite(output, overwrite)


def _holds(outer: Path | str, inner: Path | str) -> bool:
    """Whether both exist, and `inner` is `outer` or lies in it, through any link or spelling."""
    # Resolved first, since "new/../log.csv" becomes log.csv once the folder "new" has been made.
    outer, inner = (Path(os.path.realpath(path)) for path in (outer, inner))
    return outer.exists() and inner.exists() and any(map(outer.samefile, (inner, *inner.parents)))


@contextmanager
def replacing(path: Path | str) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only once it is whole. It keeps the suffix.

    A link is followed, and anything but a file, such as /dev/null, is refused rather than replaced.
    """
    if Path(path).exists() and not Path(path).is_file():
        raise InputError(f"{path} can't be written: it exists, and isn't an ordinary file.")
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{uuid.uuid4().hex[:12]}-{Path(path).name[-50:]}")
    try:
        yield scratch
        scratch.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(scratch), scratch):
            error.filename = str(path)  # the name that the user knows
        raise
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_text(path: Path | str, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def download_file(
    url: str, path: Path, max_bytes: int, fault: Callable[[bytes], str | None], report: Received | None = None
) -> None:
    """It appears under its name only once it is whole. `fault` says what is wrong with its bytes, if anything."""
    import http.client
    import urllib.request

    if not url.startswith(("https://", "http://")):
        raise InputError(f"{url}: the address must start with https:// or http://.")
    with replacing(path) as scratch:
        try:
            with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response, scratch.open("wb") as file:
                size = response.length
                while chunk := response.read(2**18):
                    file.write(chunk)
                    if max(file.tell(), size or 0) > max_bytes:
                        raise OSError(f"it is over the limit of {max_bytes:,} bytes")
                    if report:
                        report(file.tell(), size)
                if size is not None and file.tell() < size:
                    raise OSError(f"it broke off after {file.tell():,} of {size:,} bytes")
        except (OSError, ValueError, http.client.HTTPException) as error:
            cause = getattr(error, "reason", error)
            raise InputError(f"{url}: the download failed: {cause}. Run the command again to retry.") from error
        if found := fault(scratch.read_bytes()):
            raise InputError(f"{url}: what arrived {found}. Run the command again to retry.")
