"""Where the embedded datasets are. All of them are rendered, by `python -m specrec.demo`."""

from pathlib import Path

from specrec.errors import InputError

EMBEDDED_FOLDER = Path(__file__).parent / "data"
EMBEDDED_NAMES = ("pottery", "glassware", "ball", "shaker")  # each has a role in the paper
ALL_EMBEDDED = (*EMBEDDED_NAMES, "handheld")


def embedded(name: str) -> Path:
    """The folder of one embedded dataset."""
    if name not in ALL_EMBEDDED:
        raise InputError(
            f"No embedded dataset is called {name!r}. Choose from {', '.join(ALL_EMBEDDED)}."
        )
    return EMBEDDED_FOLDER / name


DEMO_DATASETS = (embedded("pottery"), embedded("glassware"), embedded("handheld"))
