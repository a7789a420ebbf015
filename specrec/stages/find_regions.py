"""Where objects may be in each photo of a batch. This knows nothing of the gallery."""

from specrec.recognition.proposals import Proposer
from specrec.stages.task import Task
from specrec.store.photos import read_photo_names, read_pictures
from specrec.store.regions import write_proposals


def run(task: Task) -> None:
    options, photos = task.options, task.inputs("photos")
    proposer = Proposer(options.registration, task.settings["segmenter"])
    pictures = (picture for _, picture in read_pictures(photos))
    proposals = (proposer.propose(each, everything=options.find == "all") for each in pictures)
    with task.create() as file:
        write_proposals(file, read_photo_names(photos), proposals)
