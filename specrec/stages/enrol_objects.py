"""Each object's views for the pose search, and its references and albedo placed on its shape."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from specrec.errors import InputError, capped
from specrec.files.faults import blaming_the_machine
from specrec.files.pictures import read_picture
from specrec.files.records import Options, PhotoFile, restore
from specrec.pose.settings import AlignmentSettings
from specrec.recognition.references import refuse_blank
from specrec.scene import Array, Enrolment, Picture, Placed, Pose, Shape
from specrec.stages.blocks import unmade_objects
from specrec.stages.task import Task
from specrec.store.hdf5 import write_names
from specrec.store.objects import stored_shapes, write_enrolment

if TYPE_CHECKING:  # a rig's jobs do not wait for the pose code
    from specrec.recognition.proposals import Proposer


def run(task: Task) -> None:
    shapes = stored_shapes(task.objects("shapes"))
    problems, proposer = [], None
    if task.options.registration != "rig":
        from specrec.recognition.proposals import Proposer

        proposer = Proposer(task.options.registration, task.settings["segmenter"])
    with task.create() as file:
        for name, group in unmade_objects(task, file):
            placer = _Placer(task, shapes[name], proposer)
            try:
                write_enrolment(group, placer.enrol(task.job.sources[name]), placer.search)
            except InputError as error:
                problems.append(str(error))
            write_names(group, "unaligned", placer.unaligned)
        if problems:
            raise InputError("\n".join(capped(problems)))


class _Placer:
    """Reads and aligns the pictures of one object."""

    def __init__(self, task: Task, shape: Shape, proposer: Proposer | None) -> None:
        self._task, self._proposer = task, proposer
        self._outline = None if proposer else shape.surface.mask
        self.search: dict[str, Array] = {}
        self.unaligned: list[str] = []
        if proposer:
            from specrec.pose.aligner import Aligner, enrol_shape

            registration, settings = task.options.registration, task.settings["alignment"]
            atlas = enrol_shape(shape, registration)
            self.search = vars(atlas)
            self._aligner = Aligner(
                {"": shape}, {"": atlas}, registration, AlignmentSettings(**settings)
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
        if self._proposer is None:
            return None
        regions = self._proposer.propose(picture).regions
        if (pose := self._aligner.align(picture, regions).get("")) is None:
            self.unaligned.append(name)
        return pose
