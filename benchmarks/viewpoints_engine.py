"""The steps of `Gallery.identify`, apart, so that a photo's regions serve for several galleries."""

import subprocess
import sys
from pathlib import Path

import cv2
import torch
from threadpoolctl import threadpool_limits
from transformers import Sam2Model

from specrec.evaluation.pose_errors import ErrorModel
from specrec.evaluation.pose_recall import Estimate
from specrec.files.scans_spatial import read_spatial
from specrec.files.weights import DEFAULT_SEGMENTER
from specrec.pose.aligner import Aligner
from specrec.pose.atlas import Atlas
from specrec.pose.settings import CUES, AlignmentSettings
from specrec.recognition.matcher import Matcher
from specrec.recognition.ranking import merge_tiles
from specrec.relight.method import Relight
from specrec.scene import Enrolment
from specrec.store.objects import stored_searches, stored_shapes


class Recogniser:
    """`objects` maps names to shapes and atlases. `without` names a cue, or "highlights"."""

    def __init__(self, objects, without=None):
        shapes, atlases = ({name: each[k] for name, each in objects.items()} for k in (0, 1))
        settings = AlignmentSettings(cues=tuple(cue for cue in CUES if cue != without))
        self._aligner = Aligner(shapes, atlases, "auto", settings)
        method = Relight(highlights=without != "highlights")
        self._matcher = Matcher(method, "auto", shapes, dict.fromkeys(shapes, Enrolment()))

    def rank(self, picture, regions, among=None):
        return self._rank(picture, self._aligner.align(picture, regions, among))

    def rank_all(self, picture, regions, listed):
        return [
            self._rank(picture, each) for each in self._aligner.align_all(picture, regions, listed)
        ]

    def _rank(self, picture, poses):
        scores = self._matcher.score([picture], list(poses), [poses], top=5)
        (leaders,) = merge_tiles([(list(poses), scores)])
        return self._matcher.rank(picture, leaders, poses, top=5, explained=1)


def enrol(dataset, scratch):
    """The folder of a gallery of the dataset's scans alone."""
    folder = scratch / "scans" / dataset.name
    folder.mkdir(parents=True, exist_ok=True)
    rows = (f"{row.name},{row.scan.path},{row.material}\n" for row in dataset.objects)
    (folder / "objects.csv").write_text("object,scan,material\n" + "".join(rows))
    words = ["run", folder, "--out", scratch / dataset.name, "--methods", "relight", "--cores", "1"]
    subprocess.run([sys.executable, "-m", "specrec", *words], check=True, capture_output=True)
    return scratch / dataset.name / dataset.name


def stored_objects(folder):
    shapes, enrolments = (
        dict.fromkeys(Path(folder, role).glob("*.h5"), ()) for role in ("shapes", "enrolments")
    )
    atlases = stored_searches(enrolments)
    return {name: (shape, Atlas(**atlases[name])) for name, shape in stored_shapes(shapes).items()}


def true_models(dataset):
    return {
        row.name: ErrorModel.of(read_spatial(row.scan.path).vertices, dataset.models.get(row.name))
        for row in dataset.objects
    }


def estimate(ranking):
    name, place = ranking.candidates[0].object, ranking.whereabouts
    return Estimate(name, ranking.verdict.confidence, tuple(place.R.ravel()), tuple(place.t))


def encoder():
    """Encodes a photo's file with SAM 2.1 tiny as it ships, which is the unit of time."""
    model = Sam2Model.from_pretrained(DEFAULT_SEGMENTER)

    def encode(file):
        pixels = torch.from_numpy(cv2.resize(cv2.imread(str(file.path)), (1024, 1024))) / 255
        with torch.inference_mode():
            model.get_image_embeddings(pixels.permute(2, 0, 1)[None])

    return encode


def one_thread():
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    return threadpool_limits(1)
