"""What the stages of a method share."""

from collections import Counter
from collections.abc import Iterator, Sequence

from specrec.recognition.matcher import Matcher
from specrec.scene import Picture
from specrec.stages.task import Task
from specrec.store.matchers import open_matcher
from specrec.store.photos import read_photo_names, read_pictures
from specrec.store.poses import Query, read_queries

_PIXELS_AT_ONCE = 128**3


def matchers(task: Task) -> Iterator[tuple[str, Matcher]]:
    """The job's method in each of its protocols."""
    settings = task.settings
    registration = task.options.registration
    files = {role: task.objects(role) for role in ("shapes", "enrolments", "models")}
    for protocol in settings["protocols"]:
        yield protocol, open_matcher(settings["method"], registration, protocol, files)


def queries_of(task: Task) -> list[Query]:
    if paths := task.inputs("poses"):
        return read_queries(*paths)
    return [Query(photo, None) for photo in read_photo_names(task.inputs("photos"))]


def with_pictures(task: Task, queries: Sequence[Query]) -> Iterator[tuple[slice, list[Picture]]]:
    """Runs of the queries, which are in their photos' order, and the picture of each."""
    counts, done, pixels = Counter(each.photo for each in queries), 0, 0
    run: list[Picture] = []
    for name, picture in read_pictures(task.inputs("photos"), counts):
        run += [picture] * counts[name]
        pixels += picture.clipped.size
        if pixels >= _PIXELS_AT_ONCE or done + len(run) == len(queries):
            yield slice(done, done + len(run)), run
            run, done, pixels = [], done + len(run), 0
