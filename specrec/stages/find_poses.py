"""For each photo of a batch, a shortlist of the whole gallery, and those objects' poses."""

from specrec.recognition.posing import BlockAligner
from specrec.stages.task import Task
from specrec.store.objects import stored_searches, stored_shapes
from specrec.store.photos import read_photo_names, read_pictures
from specrec.store.tiles import write_poses


def run(task: Task) -> None:
    aligner = BlockAligner(
        stored_shapes(task.objects("shapes")),
        stored_searches(task.objects("enrolments")),
        task.options,
        task.settings["alignment"],
    )
    photos = task.inputs("photos")
    poses = [aligner.align(each) for _, pictures in read_pictures(photos) for each in pictures]
    with task.create() as file:
        write_poses(file, read_photo_names(photos), poses)
