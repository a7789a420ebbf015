"""specrec identify"""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from specrec.errors import InputError, MachineError
from specrec.gallery import Gallery, Identification


def main(arguments: Namespace) -> int:
    gallery = Gallery(arguments.gallery, protocol=arguments.protocol, method=arguments.method)
    numbers = arguments.landmarks or []
    if len(numbers) % 2:
        raise InputError("--landmarks takes an X and a Y for each landmark.")
    landmarks = list(zip(numbers[::2], numbers[1::2], strict=True))
    if (landmarks or arguments.mask) and len(arguments.photos) > 1:
        raise InputError("--landmarks and --mask describe one photo. Give the photos one by one.")

    records, failures = [], 0
    for photo in arguments.photos:
        try:
            answer = gallery.identify(
                photo,
                light=arguments.light,
                mask=arguments.mask,
                landmarks=landmarks,
                top=arguments.top,
            )
        except (InputError, MachineError, MemoryError) as error:
            message = f"{photo}: out of memory" if isinstance(error, MemoryError) else str(error)
            print(f"error: {message}", file=sys.stderr)
            failures += 1
            answer = Identification(photo, None, None, (), None)
            records.append(_record(answer) | {"error": message})
            continue
        record = _record(answer)
        if arguments.pictures and answer.evidence:
            record["picture"] = str(_draw(answer, arguments.pictures))
        records.append(record)
        if not arguments.json:
            print(_describe(record), flush=True)
    if arguments.json:
        print(json.dumps(records, indent=2))
    return 1 if failures else 0


def _record(answer: Identification) -> dict[str, Any]:
    return {
        "photo": answer.photo,
        "predicted": answer.predicted,
        "verdict": answer.verdict,
        "candidates": [{"object": each.object, "score": each.score} for each in answer.candidates],
    }


def _describe(record: dict[str, Any]) -> str:
    answer = record["predicted"] or "no object could be aligned"
    verdict = f" ({record['verdict']})" if record["verdict"] else ""
    lines = [f"{record['photo']}: {answer}{verdict}"]
    for rank, candidate in enumerate(record["candidates"], 1):
        lines.append(f"  {rank:>2}  {candidate['score']:<9.4g}  {candidate['object']}")
    if "picture" in record:
        lines.append(f"  evidence: {record['picture']}")
    return "\n".join(lines)


def _draw(answer: Identification, folder: Path) -> Path:
    """Never over an existing file, which may be another photo's picture or the photo itself."""
    from specrec.report.evidence import draw_identification

    folder.mkdir(parents=True, exist_ok=True)
    stem, copy = Path(answer.photo).stem, 1
    path = folder / f"{stem}-evidence.png"
    while path.exists():
        copy += 1
        path = folder / f"{stem}-evidence-{copy}.png"
    draw_identification(answer).savefig(path)
    return path
