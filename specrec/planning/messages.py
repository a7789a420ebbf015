"""Lines that the plan prints inside Snakemake, and that `specrec run` picks out."""

import sys

MESSAGE = "specrec: "
STARTED = "specrec holds the results folder"


def tell(message: str) -> None:
    for line in message.splitlines():
        print(MESSAGE + line, file=sys.stderr)
