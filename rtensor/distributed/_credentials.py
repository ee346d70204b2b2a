"""Who may use a cluster that rtensor starts: only those who hold its key, which every connection proves by TLS."""

from __future__ import annotations

import datetime
import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import dask.config
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from distributed import Security

_SETTING = "RTENSOR_CLUSTER_KEY"
_CERTIFICATE_START = "-----BEGIN CERTIFICATE-----"
#: The key is the only secret, and machines whose clocks differ must agree that its certificate is valid.
_EVER = datetime.datetime(2000, 1, 1), datetime.datetime(9999, 12, 31)


def for_one_cluster() -> Any:
    """Credentials that nothing else has."""
    return Security() if _is_configured() else _security(_new_key())


def for_servers() -> Any:
    """The user's own credentials. Servers start in processes of their own, and can only meet at a file."""
    if _is_configured():
        return Security()
    path = key_path()
    try:
        if not path.exists():
            _create(path)
        return _security(_read_private(path))
    except (OSError, ValueError) as error:
        message = f"Cannot use the cluster's key, {path}: {error}. {_SETTING} can name another file."
        raise PermissionError(message) from error


def key_path() -> Path:
    settings = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    return Path(os.environ.get(_SETTING) or Path(settings, "rtensor", "cluster.pem")).expanduser()


def explained(error: BaseException) -> str:
    """The text of a failure to connect, with the remedy if two keys met."""
    is_mismatch = "certificate" in str(error).lower() and not _is_configured()
    return f"{error} Every machine of the cluster needs the same {key_path()}." if is_mismatch else str(error)


def scheme(security: Any) -> str:
    return "tls" if security.require_encryption else "tcp"


def _is_configured() -> bool:
    """Whether the user has told Dask to use certificates of their own, or none."""
    return dask.config.get("distributed.comm.require-encryption") is not None


def _new_key() -> str:
    """A private key and then its self-signed certificate, as PEM."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=rtensor")
    builder = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), *_EVER)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return str((private + builder.sign(key, hashes.SHA256()).public_bytes(pem)).decode())


def _security(pem: str) -> Any:
    certificate = _CERTIFICATE_START + pem.partition(_CERTIFICATE_START)[2]
    x509.load_pem_x509_certificate(certificate.encode())  # its error is clearer than that of the first connection
    roles = {f"tls_{role}_{part}": pem for role in ("client", "scheduler", "worker") for part in ("cert", "key")}
    return Security(require_encryption=True, tls_ca_file=certificate, **roles)


def _create(path: Path) -> None:
    """Of servers that start at once, the first to link its file wins, and no other sees half of it."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="ascii", dir=path.parent) as draft:  # which only its owner can read
        draft.write(_new_key())
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)


def _read_private(path: Path) -> str:
    with path.open(encoding="ascii") as file:
        status = os.fstat(file.fileno())
        if os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)):
            raise PermissionError("it must be your own, with the mode 600")
        return file.read()
