"""A folder of weights and its `manifest.json`, which names each network's file and checksum."""

import hashlib
import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import msgspec

from geoviewer.geo.errors import ModelError

MANIFEST = "manifest.json"
_REMEDY = "Install, import or train the model again."


class Net(StrEnum):
    ALIGNER = "aligner"
    MBF = "mbf"
    MHFPI = "mhfpi"


class Preset(StrEnum):
    COMPACT = "compact"
    PUBLISHED = "published"


@dataclass(frozen=True, slots=True)
class Weights:
    file: str
    sha256: str
    preset: Preset = Preset.COMPACT
    origin: str = ""  # how they were trained, or what they were imported from

    def read(self, folder: Path) -> bytes:
        path = folder / self.file
        try:
            content = path.read_bytes()
        except OSError as error:
            raise ModelError(f"{path} cannot be read ({error.strerror}). {_REMEDY}") from error
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise ModelError(f"{path} is damaged: its checksum is not the manifest's. {_REMEDY}")
        return content


@dataclass(frozen=True, slots=True)
class Manifest:
    name: str
    aligner: Weights
    mbf: Weights
    mhfpi: Weights

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST
        try:
            return msgspec.json.decode(path.read_bytes(), type=cls)
        except (OSError, msgspec.DecodeError) as error:
            raise ModelError(f"{path} cannot be read ({error}). {_REMEDY}") from error

    def __getitem__(self, net: Net) -> Weights:
        weights: Weights = getattr(self, net)
        return weights

    @property
    def model_id(self) -> str:
        checksums = self.aligner.sha256 + self.mbf.sha256 + self.mhfpi.sha256
        stem = re.sub(r"\W", "-", self.name)[:40]  # it names folders in the cache
        return f"{stem}-{hashlib.sha256(checksums.encode()).hexdigest()[:12]}"
