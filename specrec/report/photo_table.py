"""Every answer of a dataset, packed for the script that lists them on the page."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from specrec.evaluation.breakdown import doubt, outcomes
from specrec.files.hints import BOX_COLUMNS
from specrec.report import thumbnails
from specrec.report.markup import jpeg_address
from specrec.scene import Picture, Pose, Shape

MOST_THUMBNAILS = 10_000
_MOST_POSED = 300  # photos whose objects are drawn in their poses
_FEW_PHOTOS, _LARGE_SIDE, _SMALL_SIDE = 500, 160, 80
_QUALITY = 75

Shot = tuple[str, Picture, Mapping[str, Pose]]
"""A query's name, its picture, and the poses of the objects that were aligned with it."""


@dataclass(frozen=True)
class Answers:
    predictions: pd.DataFrame  # with `ranked`, the first few objects of each
    detections: pd.DataFrame | None  # with `find: all`
    problems: pd.DataFrame
    featured: str


def pack_photos(
    answers: Answers,
    sources: Mapping[str, Any],
    shots: Callable[[set[str]], Iterable[Shot]],
    shapes: Mapping[str, Shape],
) -> dict[str, Any]:
    """`sources` has the sheet's `photos` and `corrections`. Texts in `rows` index `words`."""
    photos = {each["name"]: dict(each) for each in sources["photos"]}
    skipped = answers.problems[answers.problems["skipped"]]
    skips = dict(zip(skipped["file"], skipped["problem"], strict=True))
    listed, answered = (
        {each["photo"] for each in photos.values()},
        set(answers.predictions["query"]),
    )
    for name, each in photos.items():
        if name not in answered and each["photo"] in skips:
            each["problem"] = skips[each["photo"]]
    photos |= {file: {"name": file, "problem": skips[file]} for file in skips if file not in listed}

    side = _LARGE_SIDE if len(photos) <= _FEW_PHOTOS else _SMALL_SIDE
    _illustrate(photos, answers, shots, shapes, side)
    words: dict[str, int] = defaultdict(lambda: len(words))
    rows = _pack_rows(answers.predictions, {name: i for i, name in enumerate(photos)}, words)
    named = words.keys() | {each.get("label") for each in photos.values()}
    portraits = {
        name: jpeg_address(thumbnails.draw_portrait(shapes[name], side), _QUALITY)
        for name in shapes
        if name in named
    }
    return {
        "featured": answers.featured,
        "findsAll": answers.detections is not None,
        "objects": [[name, portraits.get(name)] for name in sorted(shapes)],
        "photos": list(photos.values()),
        "corrections": sources["corrections"],
        "words": list(words),
        "rows": rows,
    }


def _pack_rows(
    predictions: pd.DataFrame, places: Mapping[str, int], words: Mapping[str, int]
) -> list[list]:
    table = predictions.assign(outcome=outcomes(predictions), doubt=doubt(predictions))
    texts = ["protocol", "method", "outcome", "verdict", "reason"]
    columns = [
        [places[name] for name in table["query"]],
        *([words[text] for text in table[title]] for title in texts),
        [None if np.isnan(each) else round(each, 3) for each in table["confidence"].clip(0, 1)],
        table["doubt"].tolist(),
        table["tied"].astype(int).tolist(),
        [[words[name] for name in ranked] for ranked in table["ranked"]],
    ]
    return list(map(list, zip(*columns, strict=True)))


def _illustrate(
    photos: Mapping[str, dict[str, Any]],
    answers: Answers,
    shots: Callable[[set[str]], Iterable[Shot]],
    shapes: Mapping[str, Shape],
    side: int,
) -> None:
    """Give photos their `thumbnail`, and what was `found` in them or objects `posed` there."""
    table = answers.predictions
    table = table.assign(is_other=table["method"] != answers.featured, doubt=doubt(table))
    # The featured method's doubts come first, then the other methods'.
    firsts = table.assign(is_calm=table["doubt"] == 0).sort_values(
        ["is_calm", "is_other", "doubt"], ascending=[True, True, False], kind="stable"
    )
    order = firsts["query"].drop_duplicates().tolist()
    shown, posed = set(order[:MOST_THUMBNAILS]), set(order[:_MOST_POSED])
    own = table.sort_values("is_other", kind="stable").drop_duplicates("query")
    boxes = dict(zip(own["query"], own[list(BOX_COLUMNS)].to_numpy(), strict=True))
    named = table[table["query"].isin(posed)].groupby("query", observed=True)
    objects = {name: {*rows["predicted"], *rows["object"]} for name, rows in named}
    found = defaultdict(list)
    for row in () if answers.detections is None else answers.detections.itertuples():
        found[row.query].append(row)

    is_scene = answers.detections is not None
    for name, picture, poses in shots(set(boxes) if is_scene else shown):
        photo = photos[name]
        if is_scene:
            photo["found"] = _pack_detections(picture, found[name])
        if name not in shown:
            continue
        box = boxes[name] if poses and not is_scene else None
        frame = thumbnails.frame_of(picture, box, 2 * side if is_scene else side)
        photo["thumbnail"] = jpeg_address(thumbnails.draw_photo(picture, frame), _QUALITY)
        if box is not None and name in posed:
            photo["posed"] = [
                [each, jpeg_address(thumbnails.draw_in_pose(shapes[each], pose, frame), _QUALITY)]
                for each, pose in poses.items()
                if each in objects[name]
            ]


def _pack_detections(picture: Picture, rows: Sequence[Any]) -> list[dict[str, Any]]:
    return [
        {
            "protocol": row.protocol,
            "method": row.method,
            "object": row.predicted,
            "verdict": row.verdict,
            "box": thumbnails.box_in_percent(
                picture, np.nan_to_num([getattr(row, title) for title in BOX_COLUMNS])
            ),
        }
        for row in rows
    ]
