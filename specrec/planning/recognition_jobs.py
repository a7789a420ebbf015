"""The jobs that take one dataset from its files to its predictions. The rules connect them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from specrec.config import Config
from specrec.dataset.corrections import read_corrections
from specrec.dataset.model import Dataset, PhotoRow, Problem
from specrec.dataset.paths import shown
from specrec.evaluation.bop_names import results_name
from specrec.files.records import PhotoFile
from specrec.files.scans import READERS
from specrec.files.weights import NO_SEGMENTER
from specrec.geometry.grid import grid_shape
from specrec.methods.registry import class_path, method_class, method_folder
from specrec.planning import costs
from specrec.planning.code import SEARCH_MODULE, code_fingerprint, import_root
from specrec.planning.groups import Group, regroup
from specrec.planning.history import History
from specrec.planning.job_list import JobList
from specrec.planning.selection import select_methods
from specrec.report.command import identify_words
from specrec.scene import ANY_SIDE


class RecognitionJobs(JobList):
    """Plans on construction. Only `evaluate_dataset` is given the truth about the queries."""

    def __init__(
        self,
        dataset: Dataset,
        digests: Mapping[Path, str],
        config: Config,
        folder: str,
        before: History,
        weights: str | None = None,
    ) -> None:
        """`weights` is a digest of the segmenter's, if they are there and may be needed."""
        options = dataset.options
        self._on_rig = options.registration == "rig"
        super().__init__(folder, digests, "specrec.pose" if self._on_rig else None)
        self.dataset, self._config, self.history = dataset, config, History()
        self.variants, self.protocols, self.left_out = select_methods(dataset, config)
        self.compared = config.compare if any(row.bop for row in dataset.photos) else []
        side = config.resolution
        height, width = grid_shape(options.frame, side) if options.frame else (side, side)
        self._costs = costs.Costs(
            options.registration, height * width, config.alignment.shortlist, options.find == "all"
        )
        self._reading = {"options": asdict(options), "resolution": side}
        self._posing = self._reading | (
            {} if self._on_rig else {"alignment": asdict(config.alignment)}
        )

        self._segmenting = {"segmenter": config.segmenter, "weights": weights}
        self._blocks = self._add_objects(before)
        self._retired = {block.name: block.retired for block in self._blocks}
        self._batches = self._add_photos(before)
        methods = {label: self._add_method(label) for label in self.protocols}
        sizes = {batch.name: len(batch.members) for batch in self._batches}
        for job in self.jobs:
            job.photos = sizes.get(job.wildcards.get("batch", ""), 0)
        self._add_gallery(methods)
        self._add_evaluation()

    def _group(
        self, kind: str, before: History, sources: Mapping[str, Any], loads: Mapping[str, float]
    ) -> list[Group]:
        wanted = {name: self.digest(source) for name, source in sources.items()}
        groups, formed = regroup(getattr(before, kind), wanted, loads)
        setattr(self.history, kind, formed)
        self.history.content[kind] = sorted(set(wanted.values()))
        return groups

    def _add_objects(self, before: History) -> list[Group]:
        references = defaultdict(list)
        for row in sorted(self.dataset.photos, key=lambda r: self.digests.get(r.file.path, "")):
            if row.reference:
                references[row.label].append((row.reference, row.name, row.file))
        rows = {row.name: row for row in self.dataset.objects}
        scans = {name: row.scan for name, row in rows.items()}
        looks = {
            name: {"references": references[name], "albedo": row.albedo, "mirror": row.mirror}
            for name, row in rows.items()
        }
        sizes = {name: _size(scan.path) for name, scan in scans.items()}
        loads = {n: self._costs.object_load(sizes[n], self._config.block_size) for n in rows}
        blocks = self._group("blocks", before, {n: [rows[n], looks[n]] for n in rows}, loads)
        for block in blocks:
            names = block.members
            self.add(
                "render_scans",
                costs.reading([sizes[name] for name in names]),
                self._reading,
                sources={name: (scans[name], rows[name].material) for name in names},
                members=names,
                code=list(READERS.values()),
                block=block.name,
            )
            files = [file for name in names for *_, file in references[name]]
            segmenting = self._segmenting_of(
                [*files, *filter(None, (rows[n].albedo for n in names))]
            )
            pictures = [_size(file.path) for file in files]
            self.add(
                "enrol_objects",
                self._costs.enrolling(pictures, len(names), segments=bool(segmenting["weights"])),
                self._posing | segmenting | {"protocols": self.dataset.protocols},
                sources={name: looks[name] for name in names},
                members=names,
                block=block.name,
            )
        return blocks

    def _add_photos(self, before: History) -> list[Group]:
        dataset = self.dataset
        files = {r.name: r.file for r in dataset.photos if (r.reference,) != dataset.protocols}
        sizes = {name: _size(file.path) for name, file in files.items()}
        loads = {n: self._costs.photo_load(sizes[n], self._config.batch_size) for n in files}
        batches = self._group("batches", before, files, loads)
        for batch in batches:
            self.add(
                "linearise_photos",
                costs.reading([sizes[name] for name in batch.members]),
                self._reading,
                sources={name: files[name] for name in batch.members},
                members=batch.members,
                batch=batch.name,
            )
            if not self._on_rig:
                self._add_search(batch, {name: files[name] for name in batch.members})
        return batches

    def _add_search(self, batch: Group, files: Mapping[str, PhotoFile]) -> None:
        segmenting = self._segmenting_of(files.values())
        cost = self._costs.proposing(len(files), segments=bool(segmenting["weights"]))
        self.add("find_regions", cost, self._reading | segmenting, batch=batch.name)
        targets = {
            name: dict(file.targets) for name, file in files.items() if file.targets is not None
        }
        cost = self._costs.posing(len(files), len(self.dataset.objects))
        self.add(
            "find_poses",
            cost,
            self._posing,
            sources=targets,
            retired=self._retired,
            batch=batch.name,
        )

    def _segmenting_of(self, files: Collection[PhotoFile]) -> dict[str, Any]:
        """A job that cannot use the segmenter is not redone for another."""
        is_used = self._segmenting["weights"] or not all(file.mask for file in files)
        return (
            self._segmenting if files and is_used else {"segmenter": NO_SEGMENTER, "weights": None}
        )

    def _add_method(self, label: str) -> dict[str, Any]:
        """Plan one method, and return the gallery's account of it."""
        config, variant, protocols = self._config, self.variants[label], self.protocols[label]
        kind = method_class(variant.name)
        if root := import_root(kind.__module__):
            self.import_roots.append(root)
        method = {"class": class_path(kind), "settings": variant.settings}
        base = self._posing | {"method": method, "protocols": protocols}

        def add(rule: str, cost: costs.Cost, settings: dict[str, Any], **more: Any) -> None:
            code, folder = [kind.__module__], method_folder(label)
            self.add(rule, cost, base | settings, code=code, method=folder, **more)

        if (
            self.dataset.options.registration not in ANY_SIDE
        ):  # there each pose has a model of its own
            for block in self._blocks:
                cost = self._costs.preparing(len(block.members) * len(protocols))
                add("prepare_models", cost, {}, members=block.members, block=block.name)
        explained = max(kind(**variant.settings).shortlist, config.evidence)
        kept = {"top": config.top, "evidence": min(config.evidence, config.top)}
        for batch in self._batches:
            photos = len(batch.members) * len(protocols)
            for block in self._blocks:
                cost = self._costs.scoring(photos, len(block.members), kind.seconds_per_pair)
                tile: dict[str, Any] = {"batch": batch.name, "block": block.name}
                tile["retired"] = {block.name: block.retired}
                add("score_tile", cost, {"top": config.top}, **tile)
            cost = self._costs.ranking(photos * explained, len(self.dataset.objects))
            add("rank_batch", cost, kept, retired=self._retired, batch=batch.name)
        return method | {"protocols": protocols, "code": code_fingerprint(kind.__module__)}

    def _add_gallery(self, methods: dict[str, Any]) -> None:
        settings = self._posing | {
            "protocols": self.dataset.protocols,
            "landmarks": self.dataset.landmarks,
            "top": self._config.top,
            "segmenter": self._config.segmenter,
            "materials": sorted({row.material for row in self.dataset.objects}),
            "search_code": None if self._on_rig else code_fingerprint(SEARCH_MODULE),
            "methods": methods,
        }
        self.add("write_gallery", costs.Cost(), settings, retired=self._retired)

    def _add_evaluation(self) -> None:
        dataset = self.dataset
        truth = [
            {k: v for k, v in vars(row).items() if k != "file"} | _hints(row)
            for row in dataset.photos
        ]
        posed = {each.object for row in dataset.photos for each in row.truth or ()}
        infos = {row.name: (row.scan.path, dataset.models.get(row.name)) for row in dataset.objects}
        splits = sorted({row.bop.split for row in dataset.photos if row.bop})
        bop = [
            (results_name(label, dataset.name, split), label, split)
            for label in self.protocols
            for split in splits
        ]
        self.add(
            "evaluate_dataset",
            self.tabulating,
            {
                "dataset": dataset.name,
                "protocols": self.protocols,
                "find": dataset.options.find,
                "bop": bop,
            },
            sources={
                "photos": truth,
                "retired": {batch.name: batch.retired for batch in self._batches},
                "refused": [(each.file, _text(each)) for each in dataset.refused],
                "models": {name: info for name, info in infos.items() if name in posed},
                "scans": {
                    row.name: shown(row.scan.path, dataset.folder) for row in dataset.objects
                },
                "others": self.compared,
                "warnings": _warnings(dataset.problems),
            },
            retired=self._retired,
        )
        names = ["detections.csv"] * (dataset.options.find == "all") + [
            f"bop/{name}" for name, *_ in bop
        ]
        self.jobs[-1].outputs = [f"{self.folder}/{name}" for name in names]
        live = {
            "batch": [batch.name for batch in self._batches],
            "block": list(self._retired),
            "method": [method_folder(label) for label in (*self.protocols, *self.left_out)],
        }
        self.add("prune_results", costs.Cost(), live, sources=[job.name for job in self.jobs])

    @property
    def tabulating(self) -> costs.Cost:
        return costs.tabulating(len(self.dataset.photos) * sum(map(len, self.protocols.values())))

    def add_report(self, *, is_demo: bool) -> None:
        dataset = self.dataset
        about = {
            "dataset": dataset.name,
            "is_demo": is_demo,
            "objects": len(dataset.objects),
            "photos": len(dataset.photos),
            "material": dataset.options.material,
            "registration": dataset.options.registration,
            "depth": min(self._config.top, len(dataset.objects)),
            "left_out": self.left_out,
            "sweeps": {label: each.swept for label, each in self.variants.items() if each.swept},
        }
        photos = [
            {key: getattr(row, key) for key in ("name", "photo", "label", "reference")}
            | {"words": identify_words(row.file)}
            for row in dataset.photos
        ]
        sources = {
            "photos": photos,
            "corrections": sorted(dict(c for _, c in read_corrections(dataset.folder, [])).items()),
            "retired": {batch.name: batch.retired for batch in self._batches},
        }
        self.add("report_dataset", self.tabulating, about, sources=sources, retired=self._retired)


def _hints(row: PhotoRow) -> dict[str, Any]:
    """What evaluation needs of a query's file. It opens the photo only to score poses in it."""
    path = {"path": row.file.path} if row.truth else {}
    return {
        "box": row.file.box,
        "camera": row.file.camera,
        "is_targeted": row.file.targets is not None,
        **path,
    }


def _warnings(problems: Iterable[Problem]) -> list[tuple[str, str]]:
    """Without row numbers, which would make the order of rows matter."""
    warnings = (each for each in problems if each.severity == "warning")
    return sorted((each.file, _text(each)) for each in warnings)


def _text(problem: Problem) -> str:
    return f"{problem.problem}. {problem.remedy}".strip()


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0
