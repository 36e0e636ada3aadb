"""Signatures, by which a verdict counts only if a maintainer, or this user, recorded it.

A pull request can bring any file, but can't bring a maintainer's signature.
"""

import base64
import os
from contextlib import suppress
from pathlib import Path

import platformdirs
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from tipbench.core.errors import InputError
from tipbench.core.files import read_text, read_toml

SIGNERS = Path(__file__).with_name("signers.toml")


def key_file() -> Path:
    return Path(os.environ.get("TIPBENCH_SIGNING_KEY") or platformdirs.user_config_path("tipbench") / "signing.key")


def own_key() -> Ed25519PrivateKey:
    """This user's, which is made on first use."""
    if not (path := key_file()).exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError), open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(_as_text(Ed25519PrivateKey.generate().private_bytes_raw()))
    try:
        return Ed25519PrivateKey.from_private_bytes(base64.b64decode(read_text(path, max_bytes=1000)))
    except ValueError as error:
        raise InputError(f"{path} isn't a signing key. Move it away, and a new one is made.") from error


def own_signer() -> str:
    return _as_text(own_key().public_key().public_bytes_raw())


def maintainers() -> set[str]:
    return set(read_toml(SIGNERS)["keys"])


def trusted_signers() -> set[str]:
    return maintainers() | ({own_signer()} if key_file().exists() else set())


def sign(text: str) -> str:
    return _as_text(own_key().sign(text.encode()))


def is_signed(text: str, signer: str, signature: str) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(base64.b64decode(signer)).verify(base64.b64decode(signature), text.encode())
    except (InvalidSignature, ValueError):
        return False
    return True


def _as_text(data: bytes) -> str:
    return base64.b64encode(data).decode()
