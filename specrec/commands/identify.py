"""specrec identify"""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from specrec.answers import Identification
from specrec.dataset.paths import files_under, has_suffix
from specrec.errors import InputError, MachineError
from specrec.files.atomic import unused_path
from specrec.files.images import IMAGE_SUFFIXES
from specrec.gallery import Gallery
from specrec.recognition.matcher import NOTHING_FOUND


def main(arguments: Namespace) -> int:
    gallery = Gallery(arguments.gallery, protocol=arguments.protocol, method=arguments.method)
    photos = [photo for given in arguments.photos for photo in _photos_in(given)]
    numbers = arguments.landmarks or []
    if len(numbers) % 2:
        raise InputError("--landmarks takes an X and a Y for each landmark.")
    landmarks = list(zip(numbers[::2], numbers[1::2], strict=True))
    if (landmarks or arguments.mask) and len(photos) > 1:
        raise InputError("--landmarks and --mask describe one photo. Give the photos one by one.")
    if arguments.all and (landmarks or arguments.mask or arguments.box):
        raise InputError("--all searches the whole photo. Leave out --box, --mask and --landmarks.")
    for note in gallery.notes:
        print(f"note: {note}", file=sys.stderr)

    records, failures = [], 0
    for photo in photos:
        try:
            if arguments.all:
                answers = gallery.find(photo, camera=arguments.camera, top=arguments.top)
            else:
                hints = {
                    key: getattr(arguments, key)
                    for key in ("box", "camera", "light", "mask", "top")
                }
                answers = [gallery.identify(photo, landmarks=landmarks, **hints)]
        except (InputError, MachineError, MemoryError) as error:
            message = f"{photo}: out of memory" if isinstance(error, MemoryError) else str(error)
            print(f"error: {message}", file=sys.stderr)
            failures += 1
            records.append(_record(Identification(photo)) | {"error": message})
            continue
        nothing = Identification(photo, verdict="unknown", reason=NOTHING_FOUND)
        first, *others = map(_record, answers or [nothing])
        if arguments.pictures and answers and answers[0].evidence:
            first["picture"] = str(_draw(answers, arguments.pictures, as_scene=arguments.all))
        records.append(
            first | {"detections": list(map(_record, answers))} if arguments.all else first
        )
        if not arguments.json:
            print(*map(_describe, [first, *others]), sep="\n", flush=True)
    if arguments.json:
        print(json.dumps(records, indent=2))
    return 1 if failures else 0


def _photos_in(given: str) -> list[str]:
    """A folder stands for the photos under it, without the videos and sidecars that phones add."""
    if not Path(given).is_dir():
        return [given]
    photos = [str(path) for path in files_under(Path(given)) if has_suffix(path, IMAGE_SUFFIXES)]
    if not photos:
        raise InputError(f"The folder {given} holds no photo of a known format.")
    return photos


def _record(answer: Identification) -> dict[str, Any]:
    return {
        "photo": answer.photo,
        "predicted": answer.predicted,
        "verdict": answer.verdict,
        "confidence": answer.confidence,
        "reason": answer.reason,
        "box": answer.box,
        "camera": answer.camera,
        "R": None if answer.R is None else answer.R.ravel().tolist(),
        "t": None if answer.t is None else answer.t.tolist(),
        "candidates": [{"object": each.object, "score": each.score} for each in answer.candidates],
    }


def _describe(record: dict[str, Any]) -> str:
    answer = record["predicted"] or "no object could be aligned"
    verdict = f" ({record['verdict']})" if record["verdict"] else ""
    lines = [f"{record['photo']}: {answer}{verdict}"]
    for rank, candidate in enumerate(record["candidates"], 1):
        lines.append(f"  {rank:>2}  {candidate['score']:<9.4g}  {candidate['object']}")
    if record["candidates"] and record["confidence"] is not None:
        lines.append(f"  confidence: {record['confidence']:.2f}")
    if record["reason"]:
        lines.append(f"  reason: {record['reason']}")
    if record["R"]:
        lines += [
            f"  {key}: {' '.join(f'{value:.6g}' for value in record[key])}"
            for key in ("box", "R", "t")
        ]
    if "picture" in record:
        lines.append(f"  evidence: {record['picture']}")
    return "\n".join(lines)


def _draw(answers: list[Identification], folder: Path, *, as_scene: bool) -> Path:
    from specrec.report.evidence import draw_identification, draw_scene

    path = unused_path(folder, f"{Path(answers[0].photo).stem}-evidence", ".png")
    (draw_scene(answers) if as_scene else draw_identification(answers[0])).savefig(path)
    return path
