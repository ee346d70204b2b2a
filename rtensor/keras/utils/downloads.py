"""`get_file`: a file from Keras's cache, or else from the address that the program gives."""

from __future__ import annotations

import hashlib
import os
import tarfile
import tempfile
import urllib.request
import uuid
import zipfile
from pathlib import Path
from typing import Any

from rtensor._formats import durable
from rtensor.keras.utils.progress import Progbar

_CHUNK_BYTES = 1 << 20
_SILENT_SECONDS = 60


def validate_file(fpath: Any, file_hash: str, algorithm: str = "auto", chunk_size: int = 65535) -> bool:
    """Whether a file has this SHA-256 or MD5 hash. With "auto", its length tells which."""
    is_sha = algorithm == "sha256" or (algorithm == "auto" and len(file_hash) == 64)
    with open(fpath, "rb") as file:
        return hashlib.file_digest(file, "sha256" if is_sha else "md5").hexdigest() == file_hash.lower()


def _download(origin: str, draft: str) -> None:
    print("Downloading data from", origin)
    with urllib.request.urlopen(origin, timeout=_SILENT_SECONDS) as response, durable.new_file(draft) as file:
        size = int(response.headers.get("Content-Length", 0))
        bar = Progbar(size or None)
        while chunk := response.read(_CHUNK_BYTES):
            bar.add(file.write(chunk))
        if file.tell() < size:
            raise OSError(f"it ended after {file.tell()} of {size} bytes")


def _move_into(source: Path, target: Path) -> None:
    for item in source.iterdir():
        if item.is_dir() and not item.is_symlink() and (target / item.name).is_dir():
            _move_into(item, target / item.name)
        else:
            item.replace(target / item.name)


def extract_archive(path: Path, archive_format: Any = "auto") -> None:
    """Unpack a tar or zip file beside itself. Nothing lands outside that folder, or in it if the archive is damaged."""
    formats = ("tar", "zip") if archive_format == "auto" else archive_format or ()
    with tempfile.TemporaryDirectory(dir=path.parent) as draft:
        if "tar" in formats and tarfile.is_tarfile(path):
            with tarfile.open(path) as tar:
                tar.extractall(draft, filter="data")
        elif "zip" in formats and zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                archive.extractall(draft)
        _move_into(Path(draft), path.parent)


def get_file(
    fname: Any,
    origin: str,
    untar: bool = False,
    md5_hash: str | None = None,
    file_hash: str | None = None,
    cache_subdir: Any = "datasets",
    hash_algorithm: str = "auto",
    extract: bool = False,
    archive_format: Any = "auto",
    cache_dir: Any = None,
) -> str:
    """The path of `~/.keras/datasets/fname`, which is first downloaded unless it is there and has the hash.

    With `untar`, the archive is `fname.tar.gz`, and `fname` is what it holds.
    """
    result = Path(cache_dir or "~/.keras", cache_subdir).expanduser() / fname
    path = result.with_name(f"{result.name}.tar.gz") if untar else result
    expected, algorithm = (file_hash, hash_algorithm) if file_hash else (md5_hash, "md5")

    def is_sound(candidate: Any) -> bool:
        return os.path.exists(candidate) and (not expected or validate_file(candidate, expected, algorithm))

    if not is_sound(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with durable.scratch(f"{path}.tmp{uuid.uuid4().hex}") as draft:
            try:
                _download(origin, draft)
            except OSError as error:
                raise OSError(f"Cannot download {origin}: {error}. You can put the file at {path}.") from error
            if not is_sound(draft):
                raise ValueError(f"The file at {origin} does not have the hash {expected}.")
            durable.rename(draft, str(path))
    if not result.exists() if untar else extract:
        extract_archive(path, "tar" if untar else archive_format)
    return str(result)
