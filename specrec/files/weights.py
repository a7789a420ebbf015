"""The segmenter's weights, by a name on Hugging Face or in a folder."""

from importlib.util import find_spec
from pathlib import Path

from specrec.errors import InputError

DEFAULT_SEGMENTER = "facebook/sam2.1-hiera-tiny"
NO_SEGMENTER = "none"

_FILES = ["config.json", "*.safetensors"]


def find_weights(name: str, *, download: bool) -> Path | None:
    """The folder that holds them. None if none are wanted, or the `scenes` extra is missing."""
    if name == NO_SEGMENTER or not all(map(find_spec, ("torch", "transformers"))):
        return None
    if (folder := Path(name).expanduser()).is_dir():
        if not weight_files(folder):
            raise InputError(f"The segmenter's folder {name} holds no .safetensors file.")
        return folder

    from huggingface_hub import snapshot_download

    # Weights that are there already are never replaced, so that a rerun has nothing to redo.
    for is_local in (True, False) if download else (True,):
        try:
            folder = Path(snapshot_download(name, allow_patterns=_FILES, local_files_only=is_local))
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
        else:
            cause = "it has no .safetensors file"
            if weight_files(folder):
                return folder
    raise InputError(
        f"The segmenter {name} cannot be loaded ({cause}). Set `segmenter` in the config to a "
        f"folder that holds it, or to {NO_SEGMENTER} for photos with masks or plain backdrops."
    )


def weight_files(folder: Path) -> list[Path]:
    return sorted(folder.glob(_FILES[1]))
