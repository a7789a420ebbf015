"""corrections.csv changes the labels of queries, and nothing that recognition reads."""

import pytest
from PIL import Image

from specrec.dataset.load import load_dataset

IDENTITY = "1 0 0 0 1 0 0 0 1"


@pytest.fixture
def data(tmp_path):
    """With no reference typed, each object's first photo is one: 2.png and 3.png."""
    labels = {"1.png": "", "2.png": "a", "3.png": "-b", "4.png": "a"}
    for name in ("a.png", "b.png", *labels):
        Image.new("RGB", (8, 8)).save(tmp_path / name)
    (tmp_path / "objects.csv").write_text("object,scan\na,a.png\n-b,b.png\n")
    rows = "".join(f"{photo},{label},{IDENTITY},0 0 1\n" for photo, label in labels.items())
    (tmp_path / "photos.csv").write_text(f"photo,object,true_R,true_t\n{rows}")
    return tmp_path


def corrected(data, sheet):
    (data / "corrections.csv").write_text(sheet)
    return load_dataset(data)


def test_queries_are_relabelled_and_references_stay(data):
    before = load_dataset(data).photos
    after = corrected(data, "photo,object\n1.png,a\n4.png,none\n4.png,'-b\n")
    assert [row.label for row in after.photos] == ["a", "a", "-b", "-b"]
    assert [(row.reference, row.file) for row in after.photos] == [
        (row.reference, row.file) for row in before
    ]
    assert before[3].truth and after.photos[3].truth is None
    assert not after.problems


@pytest.mark.parametrize(
    ("sheet", "expected"),
    [
        ("photo,object\n5.png,a\n", "no photo '5.png'"),
        ("photo,object\n1.png,c\n", "no object named 'c'"),
        ("photo,object\n2.png,-b\n", "2.png is a reference"),
        ("photo,object\n1.png,a,b\n", "3 cells"),
        ("date,remark\ntoday,glued\n", "no column named photo"),
    ],
)
def test_a_fault_is_a_warning_and_changes_nothing(data, sheet, expected):
    before, after = load_dataset(data), corrected(data, sheet)
    (problem,) = after.problems
    assert after.photos == before.photos
    assert problem.severity == "warning" and expected in problem.problem
