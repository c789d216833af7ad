"""Values as bytes, with their paths relative to the project's folder."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from os.path import realpath
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

T = TypeVar("T")


def pack_text(text: str) -> bytes:
    """Names and paths are stored as bytes, because they need not be valid Unicode."""
    return text.encode(errors="surrogatepass")


def unpack_text(data: bytes) -> str:
    return data.decode(errors="surrogatepass")


def absolute(path: Path) -> Path:
    """Without `..`, but with its links, as importing gives a photo's path."""
    return Path(os.path.normpath(path.absolute()))


class Codec:
    def __init__(self, project_path: Path | None) -> None:
        self._folder = project_path.parent if project_path else None
        # Photos are many and their folders few.
        self._stored_folder = cache(self._store_folder)
        self._loaded_folder = cache(self._load_folder)
        self._decoder: Callable[[type], msgspec.msgpack.Decoder[Any]] = cache(
            lambda kind: msgspec.msgpack.Decoder(kind, dec_hook=self._decode_path)
        )

    def encode(self, value: object) -> bytes:
        return msgspec.msgpack.encode(value, enc_hook=self._encode_other)

    def decode(self, data: bytes, kind: type[T]) -> T:
        value: T = self._decoder(kind).decode(data)
        return value

    def _encode_other(self, value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, Path):
            return pack_text(f"{self._stored_folder(value.parent)}/{value.name}")
        raise NotImplementedError(type(value))

    def _decode_path(self, _kind: type, data: bytes) -> Path:
        folder, _, name = unpack_text(data).rpartition("/")
        return self._loaded_folder(folder) / name

    # A path comes back as it was spelt, links and all, unless `..` would then lead out of a link to a wrong place.

    def _store_folder(self, folder: Path) -> str:
        folder = absolute(folder)
        if self._folder:
            with suppress(ValueError):  # on another Windows drive
                relative = os.path.relpath(folder, self._folder)
                if realpath(self._folder / relative) != realpath(folder):
                    relative = os.path.relpath(folder, realpath(self._folder))
                folder = Path(relative)
        return folder.as_posix()

    def _load_folder(self, stored: str) -> Path:
        if not self._folder:
            return Path(stored)
        spelt, true = (absolute(Path(start, stored)) for start in (self._folder, realpath(self._folder)))
        return spelt if realpath(spelt) == realpath(true) else true
