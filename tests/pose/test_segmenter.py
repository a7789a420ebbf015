import numpy as np
import pytest
from staged import Placed, clutter, lump, photograph

from specrec.errors import InputError
from specrec.files.pictures import read_picture
from specrec.files.records import Options, PhotoFile
from specrec.files.weights import DEFAULT_SEGMENTER, find_weights
from specrec.recognition.proposals import Proposer

SIZE, CAMERA = (240, 320), (380, 380, 159.5, 119.5)


def test_it_finds_an_object_in_clutter_with_a_box_and_without(tmp_path):
    try:
        if find_weights(DEFAULT_SEGMENTER, download=False) is None:
            pytest.skip("the `scenes` extra is not installed")
    except InputError:
        pytest.skip(f"the weights of {DEFAULT_SEGMENTER} have not been downloaded")
    thing = Placed(lump(1), (1, 2, 0), (0.15, 0, 2.8))
    photograph([thing], CAMERA, SIZE, backdrop=clutter(SIZE)).save(tmp_path / "photo.png")
    true, proposer = thing.render(CAMERA, SIZE).coverage > 0.5, Proposer("auto", DEFAULT_SEGMENTER)
    for box in (None, tuple(thing.box(CAMERA, 0.1))):
        picture = read_picture(
            PhotoFile(tmp_path / "photo.png", box=box), Options(), resolution=128
        )
        proposal = proposer.propose(picture)
        (left, top), found = picture.window[:2].astype(int), np.zeros(SIZE, bool)
        height, width = picture.clipped.shape
        found[top : top + height, left : left + width] = (
            proposal.regions[0].spread((height, width)) > 0.5
        )
        assert (found & true).sum() > 0.9 * (found | true).sum()
        assert not proposal.advice
