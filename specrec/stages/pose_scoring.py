"""Evaluation's work on poses: scoring them against the truth, and writing BOP's results files."""

from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from specrec.stages.task import Task

if TYPE_CHECKING:  # most datasets have no true poses, and need not wait for this code
    from specrec.evaluation.pose_errors import ErrorModel
    from specrec.evaluation.pose_tables import Estimates, Truth


class PoseScoring:
    """`sheet` has the readable queries, by name."""

    def __init__(self, task: Task, sheet: pd.DataFrame) -> None:
        self._task, self._finds_all = task, task.settings["find"] == "all"
        self._known = sheet[sheet["truth"].notna()]
        self._targeted = sheet.index[sheet["is_targeted"].astype(bool)]
        self._bop = sheet["bop"].dropna()
        self.unrelated: set[str] = set()  # other systems' files that cover none of the photos

    def believed(self, answers: pd.DataFrame) -> pd.DataFrame:
        """In a scene, an answer that fits badly counts only if its object is known to be there."""
        is_believed = (answers["verdict"] != "unknown") | answers["query"].isin(self._targeted)
        return answers[(answers["predicted"] != "") & (is_believed | (not self._finds_all))]

    def score(
        self, method: str, answers: pd.DataFrame, references: Collection[str]
    ) -> dict[str, float]:
        """The rates of one method's poses. A BOP dataset's are written in its format too."""
        if self._known.empty and self._bop.empty:
            return {}
        from specrec.evaluation.bop_results import PhotoResults, write_results
        from specrec.evaluation.pose_tables import estimates_in

        estimates, outputs = estimates_in(answers), {path.name: path for path in self._task.outputs}
        for file, label, split in self._task.settings["bop"]:
            if label == method:
                images = (
                    (name, image) for name, image in self._bop.items() if image["split"] == split
                )
                results = {
                    (each["scene"], each["image"]): PhotoResults(estimates.get(name, []))
                    for name, each in images
                }
                write_results(outputs[file], results)
        return self._rates(estimates, references)

    def score_others(self, references: Collection[str]) -> Iterator[tuple[str, dict[str, float]]]:
        """Other systems, by their files' names. A file serves the split that its name ends with."""
        from_splits = {image["split"] for image in self._bop}
        for path in map(Path, self._task.job.sources["others"]):
            from specrec.evaluation.bop_results import read_results

            results = read_results(path)
            named = {split for split in from_splits if f"-{split.replace('_', '-')}" in path.stem}
            estimates = {
                name: list(found.estimates)
                for name, image in self._bop.items()
                if image["split"] in (named or from_splits)
                and (found := results.get((image["scene"], image["image"])))
            }
            if not estimates:
                self.unrelated.add(path.name)
            yield path.stem, self._rates(estimates, references)

    def _rates(self, estimates: Estimates, references: Collection[str]) -> dict[str, float]:
        from specrec.evaluation.pose_tables import pose_rates

        truths = {name: truth for name, truth in self._truths.items() if name not in references}
        return pose_rates(estimates, truths, self._models, detects=self._finds_all)

    @cached_property
    def _truths(self) -> dict[str, Truth]:
        from specrec.dataset.model import Instance
        from specrec.evaluation.pose_tables import Truth
        from specrec.files.images import image_size

        return {
            row.Index: Truth(
                tuple(Instance(**each) for each in row.truth),
                tuple(row.camera) if row.camera else None,
                image_size(Path(row.path))[1] if row.truth else 0,
            )
            for row in self._known.itertuples()
        }

    @cached_property
    def _models(self) -> dict[str, ErrorModel]:
        """A depth or normal map has no axes of its own, and so no model."""
        from specrec.dataset.model import ModelInfo
        from specrec.evaluation.pose_errors import ErrorModel
        from specrec.files.scans_maps import holds_map
        from specrec.files.scans_spatial import read_spatial

        models = {}
        for name, (scan, fields) in self._task.job.sources["models"].items():
            info = ModelInfo(**fields or {})
            if not holds_map(path := Path(info.mesh or scan)):
                models[name] = ErrorModel.of(read_spatial(path).vertices, info)
        return models
