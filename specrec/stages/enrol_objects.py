"""Each object's reference photos and measured albedo, placed on its shape."""

from dataclasses import replace
from typing import Any

from specrec.dataset.model import Options, PhotoFile, restore
from specrec.errors import InputError, capped
from specrec.files.faults import blaming_the_machine
from specrec.files.pictures import read_picture
from specrec.recognition.references import refuse_blank
from specrec.scene import Array, Enrolment, Picture, Placed, Pose, Shape
from specrec.stages.task import Task
from specrec.store.hdf5 import write_names
from specrec.store.objects import create_object_groups, stored_shapes, write_enrolment


def run(task: Task) -> None:
    shapes = stored_shapes(task.objects("shapes"))
    problems = []
    with task.create() as file:
        for name, group in create_object_groups(file, list(task.job.sources)).items():
            placer = _Placer(task, shapes[name])
            try:
                write_enrolment(group, placer.enrol(task.job.sources[name]), placer.search)
            except InputError as error:
                problems.append(str(error))
            write_names(group, "unaligned", placer.unaligned)
        if problems:
            raise InputError("\n".join(capped(problems)))


class _Placer:
    """Reads and aligns the pictures of one object."""

    def __init__(self, task: Task, shape: Shape) -> None:
        self._task = task
        self._aligner = None
        self._outline = shape.surface.mask if task.options.registration == "rig" else None
        self.search: dict[str, Array] = {}
        self.unaligned: list[str] = []
        if task.options.registration != "rig":
            from specrec.pose.search import prepare_shape
            from specrec.recognition.posing import BlockAligner

            self.search = prepare_shape(shape, task.options.registration)
            self._aligner = BlockAligner(
                {"": shape}, {"": self.search}, task.options, task.settings["alignment"]
            )

    def enrol(self, source: dict[str, Any]) -> dict[str, Enrolment]:
        options, albedo = self._task.options, None
        if source["albedo"]:
            file = restore(PhotoFile, source["albedo"])
            albedo = self._place(file.path.name, file, replace(options, encoding="linear"))
        return {
            protocol: Enrolment(
                tuple(
                    self._place(name, restore(PhotoFile, fields), options, is_reference=True)
                    for serves, name, fields in source["references"]
                    if serves == protocol
                ),
                albedo,
                source["mirror"],
            )
            for protocol in self._task.settings["protocols"]
        }

    def _place(
        self, name: str, file: PhotoFile, options: Options, *, is_reference: bool = False
    ) -> Placed:
        resolution = self._task.settings["resolution"]
        try:
            with blaming_the_machine(file.path):
                picture = read_picture(file, options, resolution=resolution)
            if is_reference:
                refuse_blank(picture, self._outline)
        except InputError as error:
            raise InputError(f"{file.path}: {error}") from error
        return Placed(picture, self._pose(name, picture))

    def _pose(self, name: str, picture: Picture) -> Pose | None:
        if self._aligner is None:
            return None
        if (pose := self._aligner.align(picture).get("")) is None:
            self.unaligned.append(name)
        return pose
