"""The names of results files in the BOP benchmark."""

import re


def results_name(method: str, dataset: str, split: str) -> str:
    """The toolkit cuts the name at its first dot and underscore, so its parts may hold neither."""
    method = re.sub(r"[^A-Za-z0-9=]+", "-", method).strip("-")
    return f"{method}_{dataset}-{split.replace('_', '-')}.csv"
