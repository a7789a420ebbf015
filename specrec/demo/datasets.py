"""Where the embedded datasets are. All of them are rendered, by `specrec.demo.generator`."""

from pathlib import Path

from specrec.errors import InputError

EMBEDDED_FOLDER = Path(__file__).parent / "data"
EMBEDDED_NAMES = ("pottery", "glassware", "ball", "shaker")


def embedded(name: str) -> Path:
    """The folder of one embedded dataset."""
    if name not in EMBEDDED_NAMES:
        raise InputError(
            f"No embedded dataset is called {name!r}. Choose from {', '.join(EMBEDDED_NAMES)}."
        )
    return EMBEDDED_FOLDER / name


DEMO_DATASETS = (embedded("pottery"), embedded("glassware"))
