"""For each photo of a batch, a shortlist of the whole gallery, and those objects' poses."""

from specrec.pose.regions import is_scene
from specrec.stages.task import Task
from specrec.store.aligners import open_aligner
from specrec.store.photos import read_photo_names, read_pictures
from specrec.store.poses import Query, write_queries
from specrec.store.regions import read_proposals


def run(task: Task) -> None:
    options, photos = task.options, task.inputs("photos")
    files = task.objects("shapes"), task.objects("enrolments")
    aligner = open_aligner(*files, options.registration, task.settings["alignment"])
    pictures = (picture for _, picture in read_pictures(photos))
    proposals, queries = read_proposals(*task.inputs("regions")), []
    for name, picture, proposal in zip(read_photo_names(photos), pictures, proposals, strict=True):
        targets = task.job.sources.get(name)
        if options.find == "all" and is_scene(picture):
            found = aligner.align_all(picture, proposal.regions, targets)
        else:
            found = [aligner.align(picture, proposal.regions, targets)]
        queries += [Query(name, poses, proposal.advice) for poses in found or [{}]]
    with task.create() as file:
        write_queries(file, queries)
