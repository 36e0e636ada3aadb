"""The one loader of what users store. Each format has a version, and a file from a newer tipbench is refused."""

import io
import json
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tipbench.core.errors import InputError, Model, validated
from tipbench.core.files import read_text, read_toml

if TYPE_CHECKING:
    import numpy as np

MAX_JSON_BYTES, MAX_UNPACKED_BYTES = 2**26, 2**32
DAMAGE = (OSError, EOFError, zipfile.BadZipFile, zlib.error, LookupError, TypeError, ValueError, NotImplementedError)


@dataclass(frozen=True)
class Format:
    what: str  # as in "this isn't a kitchen population"
    version: int = 1  # the one that is written. Every earlier one is read.
    key: str = "format_version"  # under which a file states its version
    marks: Mapping[str, str] = field(default_factory=dict)  # what else every such file says, such as its game

    @property
    def header(self) -> dict[str, Any]:
        """What a writer puts first."""
        return {**self.marks, self.key: self.version}

    def check_version(self, source: object, found: object) -> None:
        """What isn't a number is left to the format's own checks."""
        if isinstance(found, int | float) and found > self.version:
            raise InputError(
                f"{source}: this is format {found:g}, from a newer tipbench, and this one reads up to {self.version}. "
                "Upgrade tipbench."
            )

    def check(self, source: object, content: object) -> dict[str, Any]:
        """`content`, if it has this format's marks and a version that is known."""
        if not isinstance(content, Mapping) or any(content.get(key) != mark for key, mark in self.marks.items()):
            marks = "".join(f', which has {key} = "{mark}"' for key, mark in self.marks.items())
            raise InputError(f"{source}: this isn't {self.what}{marks}.")
        self.check_version(source, content.get(self.key))
        return dict(content)

    def parse(self, source: object, content: object, model: type[Model], without: Collection[str] = ()) -> Model:
        """Checked `content` as a pydantic model. The model needn't have the header's keys, nor those in `without`."""
        dropped = {*without, *(self.header.keys() - model.model_fields.keys())}
        return validated(model, {k: v for k, v in self.check(source, content).items() if k not in dropped}, source)

    def read(self, path: Path | str) -> dict[str, Any]:
        """The checked content of a .json file, or else of a TOML one."""
        if Path(path).suffix != ".json":
            return self.check(path, read_toml(path))
        try:
            return self.check(path, json.loads(read_text(path, MAX_JSON_BYTES)))
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"{path}: not valid JSON: {error}") from error

    def load(self, path: Path | str, model: type[Model], without: Collection[str] = ()) -> Model:
        return self.parse(path, self.read(path), model, without)

    @contextmanager
    def arrays(
        self, file: Path | str | bytes, header: str = "about", source: object = None
    ) -> Iterator[tuple[dict[str, Any], dict[str, "np.ndarray"]]]:
        """The checked JSON in an .npz file's array `header`, and its other arrays. Nothing is unpickled.

        Build from them inside the block, where an array that is missing or misshapen is reported as damage.
        """
        import numpy as np

        source = source or file
        with self.reporting_damage(source):
            with io.BytesIO(file) if isinstance(file, bytes) else Path(file).open("rb") as stored:
                if sum(member.file_size for member in zipfile.ZipFile(stored).infolist()) > MAX_UNPACKED_BYTES:
                    raise InputError(f"{source}: unpacked, it is over the limit of {MAX_UNPACKED_BYTES // 2**30} GiB.")
                arrays = dict(np.lib.npyio.NpzFile(stored))
            about = arrays.pop(header)
            yield self.check(source, json.loads(str(about) if about.dtype.kind == "U" else about.tobytes())), arrays

    @contextmanager
    def reporting_damage(self, source: object) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except FileNotFoundError as error:
            raise InputError(f"{source}: there is no such file.") from error
        except DAMAGE as error:
            raise InputError(f"{source}: this isn't {self.what}, or it is damaged.") from error
