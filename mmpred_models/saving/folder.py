"""A model's folder: where it is, and what it holds. This module needs no PyTorch."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load

from mmpred_models.errors import InputError
from mmpred_models.settings.annotations import Settings

FORMAT = 2
DESCRIPTION = "model.json"
WEIGHTS = "weights.safetensors"
SHIPPED_NAME = "general"
SHIPPED = Path(__file__).parents[1] / "shipped" / SHIPPED_NAME


def find_model(name: str | Path, within: Path = Path()) -> Path:
    """The folder of that name. Where there is none, `general` means the model in this package."""
    folder = within / Path(name).expanduser()
    if str(name) != SHIPPED_NAME or folder.is_dir():
        return folder
    if not (SHIPPED / DESCRIPTION).is_file():
        raise InputError(
            f"this copy of mmpred lacks the model `{SHIPPED_NAME}`, which belongs in {SHIPPED}. "
            "Give a model's folder instead, such as data/model."
        )
    return SHIPPED


def checksum(arrays: Mapping[str, NDArray[Any]]) -> dict[str, str]:
    """safetensors checks a file's layout, but would load damaged values without a word."""
    crc = 0
    for name in sorted(arrays):
        crc = zlib.crc32(arrays[name].ravel().data, crc)
    return {"crc32": f"{crc:08x}"}


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    try:
        arrays = load(path.read_bytes())
        with safe_open(path, "np") as file:
            stated = file.metadata()
    except (OSError, SafetensorError, KeyError) as error:
        raise InputError(f"{path} is missing or damaged: {error}") from error
    if stated and stated != checksum(arrays):
        raise InputError(f"{path} is damaged: its values do not match its checksum")
    return arrays


def read_description(folder: Path) -> Any:
    try:
        return json.loads((folder / DESCRIPTION).read_bytes())
    except (FileNotFoundError, NotADirectoryError) as error:
        raise InputError(
            f"{folder} is not a model folder: it has no {DESCRIPTION}. A run exports to data/model."
        ) from error
    except ValueError as error:
        raise InputError(f"{folder / DESCRIPTION} is damaged: {error}") from error


class SavedModel(NamedTuple):
    """All that a model is built from, so that its folder may change or go afterwards."""

    folder: Path
    description: Settings
    weights: dict[str, NDArray[Any]]

    @classmethod
    def read(cls, folder: Path) -> Self:
        description = read_description(folder)
        version = description.get("format") if isinstance(description, dict) else None
        if not isinstance(version, int):
            raise InputError(f"{folder} is not an exported model. A run exports to data/model.")
        if version > FORMAT:
            raise InputError(
                f"{folder} has model format {version}, and this mmpred reads up to {FORMAT}. "
                "Upgrade mmpred."
            )
        return cls(folder, description, read_arrays(folder / WEIGHTS))
