import pytest

from specrec.dataset.load import load_dataset

OBJECTS = "object,scan\njug,scans/jug.ply\nvase,scans/vase.ply\n"
PHOTOS = "photo,object\nphotos/1.png,jug\nphotos/2.png,jug\nphotos/3.png,vase\n"
FILES = ("scans/jug.ply", "scans/vase.ply", "photos/1.png", "photos/2.png", "photos/3.png")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "shelf"


@pytest.fixture
def write(folder):
    """Write files, given by name, into the dataset's folder."""

    def write(files):
        for name, content in files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is not None:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    return write


@pytest.fixture
def load(folder, write):
    """Load a sound dataset of a jug and a vase, with the given sheets in place of its own."""

    def load(objects=OBJECTS, photos=PHOTOS, landmarks=None, yaml=None, files=()):
        sheets = {"objects.csv": objects, "photos.csv": photos, "landmarks.csv": landmarks}
        write({**sheets, "dataset.yaml": yaml, **dict.fromkeys((*FILES, *files), "")})
        return load_dataset(folder)

    return load


@pytest.fixture
def fault(load):
    """The text of the one problem that such a dataset has, which must stop a run."""

    def fault(**sheets):
        (problem,) = load(**sheets).problems
        assert problem.severity == "error"
        assert problem.remedy
        return str(problem)

    return fault
