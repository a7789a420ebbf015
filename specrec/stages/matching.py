"""What the stages of a method share."""

from collections.abc import Iterator

from specrec.recognition.matcher import Matcher
from specrec.stages.task import Task
from specrec.store.matchers import open_matcher


def matchers(task: Task) -> Iterator[tuple[str, Matcher]]:
    """The job's method in each of its protocols."""
    settings = task.settings
    registration = task.options.registration
    files = {role: task.objects(role) for role in ("shapes", "enrolments", "models")}
    for protocol in settings["protocols"]:
        yield protocol, open_matcher(settings["method"], registration, protocol, files)
