"""The jobs that take one dataset from its files to its predictions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from specrec.config import Config
from specrec.dataset.model import Dataset, PhotoRow, Problem
from specrec.geometry.grid import grid_shape
from specrec.methods.registry import METHODS, method_class
from specrec.planning import costs
from specrec.planning.code import SEARCH_MODULE, code_fingerprint
from specrec.planning.job import GALLERY, Job
from specrec.planning.keys import JobList
from specrec.planning.partition import partition
from specrec.planning.selection import select_methods

# Large files are read in several jobs, which can run side by side.
_PHOTO_BYTES_PER_JOB = 128 * 2**20
_SCAN_BYTES_PER_JOB = 32 * 2**20
# A pose search costs far more per photo than scoring does, so its batches are smaller.
_BATCH_DIVISOR = {"rig": 1, "landmarks": 2, "auto": 2, "turntable": 16}


@dataclass(frozen=True)
class Block:
    objects: list[str]
    shapes: list[Job]
    enrolments: list[Job]


@dataclass(frozen=True)
class Batch:
    photos: list[str]
    pictures: list[Job]
    poses: list[Job]  # one for each block; none on a rig


class RecognitionJobs(JobList):
    """Plans on construction. Only `evaluation` is given the queries' labels."""

    def __init__(
        self, dataset: Dataset, digests: Mapping[Path, str], config: Config, folder: str
    ) -> None:
        options = dataset.options
        self._on_rig = options.registration == "rig"
        super().__init__(folder, digests, "specrec.pose" if self._on_rig else None)
        self.dataset, self._config = dataset, config
        self.protocols, self.left_out = select_methods(dataset, config.methods)
        side = config.resolution
        height, width = grid_shape(options.frame, side) if options.frame else (side, side)
        self._costs = costs.Costs(options.registration, height * width, config.alignment.shortlist)
        self._reading = {"options": asdict(options), "resolution": side}
        self._aligning = {} if self._on_rig else {"alignment": asdict(config.alignment)}
        self._objects = {row.name: row for row in dataset.objects}
        self._photos = {row.name: row for row in dataset.photos}
        self._references: dict[str, list[PhotoRow]] = defaultdict(list)
        for row in sorted(dataset.photos, key=lambda row: digests.get(row.file.path, "")):
            if row.reference:
                self._references[row.label].append(row)

        # The pose search holds a block's shapes in memory.
        block_size = max(1, min(config.block_size, config.block_size * 256**2 // (height * width)))
        self.blocks = [self._block(names) for names in partition(self._objects, block_size)]
        queries = [row.name for row in dataset.photos if (row.reference,) != dataset.protocols]
        batch_size = max(1, config.batch_size // _BATCH_DIVISOR[options.registration])
        self.batches = [self._batch(names) for names in partition(queries, batch_size)]
        self._described: dict[str, dict[str, Any]] = {}
        self._models: list[Job] = []
        self._rankings = {method: self._method(method) for method in self.protocols}
        self.gallery = self._gallery()
        self.evaluation = self._evaluation()

    @property
    def pictures(self) -> list[Job]:
        return [job for batch in self.batches for job in batch.pictures]

    @property
    def keyed_folders(self) -> list[str]:
        """Where this run decides which files are current. Other methods' files are left alone."""
        shared = ("shapes", "enrolments", "photos", "poses", "figures")
        kinds = ("models", "scores", "rankings")
        methods = [*self.protocols, *self.left_out]
        own = [f"methods/{method}/{kind}" for method in methods for kind in kinds]
        return [f"{self.folder}/{n}" for n in [*shared, *own]]

    def _block(self, objects: list[str]) -> Block:
        block = Block(objects, [], [])
        sizes = {name: _size(self._objects[name].scan.path) for name in objects}
        for names in partition(objects, _SCAN_BYTES_PER_JOB, sizes.__getitem__):
            shapes = self.add(
                "render_scans",
                ["shapes/{key}.h5"],
                costs.reading([sizes[name] for name in names]),
                settings=self._reading,
                sources={name: self._objects[name].scan for name in names},
            )
            block.shapes.append(shapes)
            block.enrolments.append(self._enrolment(names, shapes))
        return block

    def _enrolment(self, names: list[str], shapes: Job) -> Job:
        sources = {
            name: {
                "references": [(r.reference, r.name, r.file) for r in self._references[name]],
                "albedo": self._objects[name].albedo,
                "mirror": self._objects[name].mirror,
            }
            for name in names
        }
        sizes = [_size(row.file.path) for name in names for row in self._references[name]]
        cost = costs.reading(sizes)
        if not self._on_rig:
            search = self._costs.aligning(len(sizes) + len(names), 1)
            cost = costs.Cost(cost.seconds + search.seconds, max(cost.memory_mb, search.memory_mb))
        return self.add(
            "enrol_objects",
            ["enrolments/{key}.h5"],
            cost,
            inputs={"shapes": [shapes]},
            settings={**self._reading, **self._aligning, "protocols": self.dataset.protocols},
            sources=sources,
        )

    def _batch(self, photos: list[str]) -> Batch:
        sizes = {name: _size(self._photos[name].file.path) for name in photos}
        pictures = [
            self.add(
                "linearise_photos",
                ["photos/{key}.h5"],
                costs.reading([sizes[name] for name in names]),
                settings=self._reading,
                sources={name: self._photos[name].file for name in names},
            )
            for names in partition(photos, _PHOTO_BYTES_PER_JOB, sizes.__getitem__)
        ]
        poses = [
            self.add(
                "align_tile",
                ["poses/{key}.h5"],
                self._costs.aligning(len(photos), len(block.objects)),
                inputs={"photos": pictures, **_object_inputs([block])},
                settings=self._reading | self._aligning,
            )
            for block in ([] if self._on_rig else self.blocks)
        ]
        return Batch(photos, pictures, poses)

    def _method(self, name: str) -> list[Job]:
        """Plan one method, and return its rankings."""
        config, kind, protocols = self._config, method_class(name), self.protocols[name]
        registration = self.dataset.options.registration
        method = {"class": METHODS[name], "settings": config.method_settings(name)}
        base = {"method": method, "registration": registration, "protocols": protocols}

        def add(rule: str, place: str, cost: costs.Cost, inputs: Any, **settings: Any) -> Job:
            output, code = f"methods/{name}/{place}/{{key}}.h5", [kind.__module__]
            return self.add(
                rule, [output], cost, inputs=inputs, settings=base | settings, code=code
            )

        def prepare(block: Block) -> list[Job]:
            if registration == "turntable":  # each pose has a model of its own
                return []
            cost = self._costs.preparing(len(block.objects) * len(protocols))
            return [add("prepare_models", "models", cost, _object_inputs([block]))]

        models = [prepare(block) for block in self.blocks]
        all_models = [job for jobs in models for job in jobs]
        self._models += all_models
        self._described[name] = method | {
            "protocols": protocols,
            "models": _inside(self.folder, all_models),
            "code": code_fingerprint(kind.__module__),
        }
        explained = max(kind(**method["settings"]).shortlist, config.evidence)  # type: ignore[arg-type]

        rankings = []
        for batch in self.batches:
            photos, tiles = len(batch.photos) * len(protocols), []
            for index, block in enumerate(self.blocks):
                cost = self._costs.scoring(photos, len(block.objects), kind.seconds_per_pair)
                inputs = {
                    "photos": batch.pictures,
                    "poses": batch.poses[index : index + 1],
                    "models": models[index],
                    **_object_inputs([block]),
                }
                tiles.append(add("score_tile", "scores", cost, inputs, top=config.top))
            cost = self._costs.ranking(photos * explained, len(self._objects))
            inputs = {
                "photos": batch.pictures,
                "poses": batch.poses,
                "models": all_models,
                "scores": tiles,
                **_object_inputs(self.blocks),
            }
            kept = {"top": config.top, "evidence": min(config.evidence, config.top)}
            rankings.append(add("rank_batch", "rankings", cost, inputs, **kept))
        return rankings

    def _gallery(self) -> Job:
        blocks = [
            {role: _inside(self.folder, jobs) for role, jobs in _object_inputs([block]).items()}
            for block in self.blocks
        ]
        return self.add(
            "write_gallery",
            [GALLERY],
            costs.Cost(),
            inputs={"models": self._models, **_object_inputs(self.blocks)},
            settings={
                **self._reading,
                **self._aligning,
                "protocols": self.dataset.protocols,
                "landmarks": self.dataset.landmarks,
                "top": self._config.top,
                "search_code": None if self._on_rig else code_fingerprint(SEARCH_MODULE),
                "blocks": blocks,
                "methods": self._described,
            },
        )

    def _evaluation(self) -> Job:
        dataset = self.dataset
        return self.add(
            "evaluate_dataset",
            ["evaluation.h5", "predictions.csv", "problems.csv"],
            costs.tabulating(len(dataset.photos) * sum(map(len, self.protocols.values()))),
            inputs={
                "photos": self.pictures,
                "enrolments": _object_inputs(self.blocks)["enrolments"],
                **{f"rankings/{method}": jobs for method, jobs in self._rankings.items()},
            },
            settings={"dataset": dataset.name, "protocols": self.protocols},
            sources={
                "photos": [(row.name, row.label, row.reference) for row in dataset.photos],
                "warnings": _warnings(dataset.problems),
            },
        )


def _object_inputs(blocks: Sequence[Block]) -> dict[str, list[Job]]:
    return {
        "shapes": [job for block in blocks for job in block.shapes],
        "enrolments": [job for block in blocks for job in block.enrolments],
    }


def _inside(folder: str, jobs: Iterable[Job]) -> list[str]:
    return [job.outputs[0].removeprefix(f"{folder}/") for job in jobs]


def _warnings(problems: Iterable[Problem]) -> list[tuple[str, str]]:
    """Without row numbers, which would make the order of rows matter."""
    warnings = (each for each in problems if each.severity == "warning")
    return sorted((each.file, f"{each.problem}. {each.remedy}".strip()) for each in warnings)


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0
