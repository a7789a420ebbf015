import pytest

from specrec.dataset.load import load_dataset
from specrec.files.pictures import read_picture
from specrec.files.shapes import read_shape
from specrec.methods.registry import method_class
from specrec.recognition.matcher import Matcher
from specrec.scene import Enrolment, Placed


@pytest.fixture(scope="module")
def diligent(real_data):
    dataset = load_dataset(real_data / "diligent/pmsData")
    options = dataset.options
    shapes = {row.name: read_shape(row.scan, options, resolution=128) for row in dataset.objects}
    enrolments, queries = {}, []
    for row in dataset.photos:
        picture = read_picture(row.file, options, resolution=128)
        if row.reference == "frontal":
            enrolments[row.label] = Enrolment((Placed(picture),))
        else:
            queries.append((picture, row.label))
    return shapes, enrolments, queries


@pytest.mark.xdist_group("diligent")
@pytest.mark.parametrize("name", ["lambertian_specular", "harmonic_lin", "harmonic_sdp", "relight"])
def test_a_small_ball_does_not_win_the_photos_of_larger_objects(diligent, name):
    shapes, enrolments, queries = diligent
    pictures, labels = zip(*queries, strict=True)
    matcher = Matcher(method_class(name)(), "rig", shapes, enrolments)
    best = matcher.score(pictures, list(shapes), None, top=1).values.argmin(axis=1)
    assert tuple(list(shapes)[index] for index in best) == labels
