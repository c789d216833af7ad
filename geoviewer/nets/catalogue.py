"""The models on this machine. Nothing here imports torch."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import msgspec
import platformdirs

from geoviewer.geo.errors import ModelError
from geoviewer.geo.paths import MODELS, replacing
from geoviewer.nets.manifest import MANIFEST, Manifest, Net, Preset, Weights

SHIPPED = "compact"


@dataclass(frozen=True, slots=True)
class Model:
    name: str  # what `Settings.model` and `--model` take
    folder: Path
    summary: str  # how it differs from the shipped model, or why it cannot be used


def user_folder() -> Path:
    """Not in the cache: training cannot be redone at will."""
    default = platformdirs.user_data_path("geoviewer", appauthor=False) / "models"
    return Path(os.environ.get("GEOVIEWER_MODELS") or default)


def list_models() -> list[Model]:
    """The shipped model, then the user's."""
    folders = sorted(path.parent for path in user_folder().glob(f"*/{MANIFEST}"))
    return [Model(SHIPPED, MODELS, "Shipped with GeoViewer"), *(Model(f.name, f, _summary(f)) for f in folders)]


def _summary(folder: Path) -> str:
    try:
        manifest, shipped = Manifest.read(folder), Manifest.read(MODELS)
    except ModelError as error:
        return str(error)
    own = (net for net in Net if manifest[net].sha256 != shipped[net].sha256)
    return "; ".join(f"{manifest[net].preset} {net}: {manifest[net].origin}" for net in own)


def resolve(model: str | None) -> Path:
    """The folder of a model given by name or by path. None is the shipped one."""
    if model in (None, SHIPPED):
        return MODELS
    for folder in (user_folder() / model, Path(model)):
        if (folder / MANIFEST).is_file():
            return folder
    names = ", ".join(known.name for known in list_models())
    raise ModelError(f"There is no model {model!r}. Name a folder that holds a {MANIFEST}, or one of: {names}.")


def folder_for(model: str) -> Path:
    """Where a new model goes: a bare name is one of the user's, and anything with a slash is a path."""
    if model.lower() == SHIPPED:
        raise ModelError(f"{SHIPPED!r} is the shipped model. Choose another name.")
    return user_folder() / model if model and Path(model).name == model else Path(model)


def check_unused(folder: Path) -> None:
    if folder.is_file() or any(folder.glob("*")):
        raise ModelError(f"{folder} already exists. Choose another name, or remove it.")


def verify(folder: Path) -> None:
    manifest = Manifest.read(folder)
    for net in Net:
        manifest[net].read(folder)


def save_model(folder: Path, base: Path, new: dict[Net, tuple[bytes, Preset, str]]) -> None:
    """Write the model at `base` to `folder`, with some networks replaced by their (content, preset, origin)."""
    old, entries = Manifest.read(base), []
    contents = {net: new.get(net) or (old[net].read(base), old[net].preset, old[net].origin) for net in Net}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for net, (content, preset, origin) in contents.items():
            entries.append(Weights(f"{net}.safetensors", hashlib.sha256(content).hexdigest(), preset, origin))
            (folder / entries[-1].file).write_bytes(content)
        with replacing(folder / MANIFEST) as scratch:  # last, for the manifest is what makes the folder a model
            scratch.write_bytes(msgspec.json.format(msgspec.json.encode(Manifest(folder.name, *entries))) + b"\n")
    except OSError as error:
        raise ModelError(f"{folder} cannot be written ({error.strerror}). Choose another folder.") from error
