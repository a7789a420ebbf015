"""The experiments of Shirdhonkar and Jacobs (2005), on our data."""

from specrec.errors import InputError
from specrec.papers.shirdhonkar2005 import experiments
from specrec.papers.shirdhonkar2005 import figures as drawing
from specrec.papers.shirdhonkar2005.findings import findings
from specrec.report.style import paper_style
from specrec.scene import ANY_SIDE, GalleryObject, Photos
from specrec.stages.experiments import Subject, write_results
from specrec.stages.task import Task

_MOST_PHOTOS = 30


def run(task: Task) -> None:
    order = task.settings["order"]
    ball, shaker = _first_object(task, "ball"), _first_object(task, "shaker")
    frequency = experiments.frequency_errors()
    trials = experiments.noise_trials(*ball, order=order, trials=task.settings["trials"])
    models = experiments.shaker_errors(*shaker, order=order)
    point_lights = experiments.point_light_errors(*ball, order=order)
    tables = {
        "findings": ("Findings", findings(frequency, trials, models, point_lights)),
        "ball": ("Ball: albedo noise at confusion, %", experiments.noise_summary(trials)),
        "shaker": ("Shaker: error of the correct and uniform models, %", models),
        "point_lights": ("SDP against point lights: error in %, and time", point_lights),
        "constraint": ("Error on a point light's exact image, %", experiments.constraint_errors()),
        "frequency": ("Error against frequency and mirror fraction, %", frequency),
        "ball_trials": ("Ball: every trial", trials),
    }
    with paper_style():
        figures = {
            "frequency": drawing.draw_frequency(frequency),
            "ball_trials": drawing.draw_noise(trials),
            "ball": drawing.draw_ball(*ball, trials),
            "shaker": drawing.draw_shaker(*shaker, order=order),
            "point_lights": drawing.draw_point_lights(point_lights),
        }
        write_results(task, "Shirdhonkar and Jacobs (2005)", tables, figures)


def _first_object(task: Task, role: str) -> tuple[GalleryObject, Photos]:
    subject = Subject(task, role, "harmonic_lin")
    if subject.gallery.options.registration in ANY_SIDE:
        raise InputError(f"paper.{role} needs photos from one side. Set `registration: frontal`.")
    name = min(subject.queries["object"])
    photos = subject.queries.loc[subject.queries["object"] == name, "photo"].head(_MOST_PHOTOS)
    pairs = [subject.pair(photo, name) for photo in photos]
    return pairs[0].item, Photos.join([pair.photo for pair in pairs])
