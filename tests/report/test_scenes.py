"""With `find: all`, the report draws each object where it was found."""

import json
import shutil
from base64 import b64decode
from io import BytesIO

import numpy as np
import pytest
from bs4 import BeautifulSoup
from PIL import Image
from running import read_rows, specrec

from specrec.demo.datasets import EMBEDDED_FOLDER


def test_an_object_is_outlined_and_named_inside_its_box(tmp_path):
    source, data, out = EMBEDDED_FOLDER / "handheld", tmp_path / "shelf", tmp_path / "out"
    for name in ("scans/pot01a.ply", "photos/00014.jpg"):
        (data / name).parent.mkdir(parents=True)
        shutil.copy(source / name, data / name)
    (data / "dataset.yaml").write_text("find: all")
    (tmp_path / "config.yaml").write_text("segmenter: none")
    specrec("run", data, "--out", out, "--config", tmp_path / "config.yaml", "--cores", 1)

    (found,) = read_rows(out / "shelf/detections.csv")
    size = np.tile(Image.open(data / found["photo"]).size, 2)
    box = np.array([float(found[f"box_{key}"]) for key in ("x", "y", "width", "height")]) / size
    page = BeautifulSoup((out / "report.html").read_bytes(), "html.parser")
    (listed,) = json.loads(page.select_one("#datasets").string)[0]["photos"][0]["found"]
    assert listed["object"] == "pot01a" and listed["box"] == pytest.approx(100 * box, abs=0.2)

    drawn = Image.open(BytesIO(b64decode(page.select_one(".scenes img")["src"].partition(",")[2])))
    pixels = np.array(drawn, int)
    is_ink = (pixels[..., 1] > 180) & (pixels[..., 1] - pixels[..., 2] > 120)  # green or yellow
    inked = np.argwhere(is_ink)[:, ::-1] / drawn.size
    assert inked[:, 0].min() == pytest.approx(box[0], abs=0.02)
    assert inked.max(axis=0) == pytest.approx(box[:2] + box[2:], abs=0.02)
    assert inked[:, 1].min() < box[1] - 0.02  # the name stands above it
