"""DINOv2-small as an outside peer: its recognition rates, and its time beside relight's.

This needs PyTorch, which specrec does not, so give it an environment of its own:

    python -m venv peer && peer/bin/pip install . torch transformers
    peer/bin/python benchmarks/accuracy_peer.py rates DATASET...
    peer/bin/python benchmarks/accuracy_peer.py speed [DATASET...]
"""

import argparse
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from accuracy_trials import RESOLUTION, Trial, percent, print_table, rank, read_trials
from threadpoolctl import threadpool_limits
from torch.nn.functional import interpolate, normalize
from transformers import AutoModel

from specrec.demo.sketch import generate
from specrec.relight.method import Relight
from specrec.scene import Picture

GALLERY_SIZE = 200
TIMED_PHOTOS = 20


def as_input(picture: Picture) -> torch.Tensor:
    """The photo as the network was trained to see photos: well exposed, gamma-encoded, 224 wide."""
    exposed = picture.radiance / max(np.percentile(picture.radiance, 99), 1e-9)
    image = torch.tensor(exposed.clip(0, 1) ** (1 / 2.2), dtype=torch.float32)
    image = (image - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
    return interpolate(image.permute(2, 0, 1)[None], size=224, mode="bicubic")


def rates(network: torch.nn.Module, folder: Path) -> Iterator[list[str]]:
    """The nearest reference by cosine, of the class token and of the patches at the same places."""
    embedded: dict[int, torch.Tensor] = {}  # a dataset's trials share their pictures

    def tokens(pictures: Sequence[Picture]) -> torch.Tensor:
        for picture in pictures:
            if id(picture) not in embedded:
                output = network(pixel_values=as_input(picture)).last_hidden_state[0]
                embedded[id(picture)] = normalize(output, dim=1)
        return torch.stack([embedded[id(picture)] for picture in pictures])

    for trial in read_trials(folder):
        names, pictures = zip(
            *(
                (name, placed.picture)
                for name, enrolment in trial.enrolments.items()
                for placed in enrolment.references
            ),
            strict=True,
        )
        references, queries = tokens(pictures), tokens(trial.queries)
        row = [trial.name]
        for part in (slice(1), slice(1, None)):
            similarity = queries[:, part].flatten(1) @ references[:, part].flatten(1).T
            row.append(percent(np.array(names)[similarity.argmax(1).numpy()] == trial.labels))
        yield row


def speed(network: torch.nn.Module, trial: Trial, filler: Trial) -> list[str]:
    """Alternate the two on each photo, so that both meet the machine in the same state."""
    extra = list(filler.shapes)[: max(0, GALLERY_SIZE - len(trial.shapes))]
    trial = replace(
        trial,
        shapes=trial.shapes | {f"+{name}": filler.shapes[name] for name in extra},
        enrolments=trial.enrolments | {f"+{name}": filler.enrolments[name] for name in extra},
    )
    matcher, names = trial.matcher(Relight()), list(trial.shapes)
    seconds = []
    for picture in trial.queries[:: max(1, len(trial.queries) // TIMED_PHOTOS)]:
        image = as_input(picture)
        start = time.process_time()
        network(pixel_values=image)
        middle = time.process_time()
        next(rank(matcher, [picture], names))
        seconds.append((middle - start, time.process_time() - middle))
    peer, ours = np.mean(seconds[1:], axis=0)  # the first photo prepares the gallery
    return [trial.name, f"{1e3 * peer:.0f}", f"{1e3 * ours:.0f}", f"{ours / peer:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["rates", "speed"])
    parser.add_argument("datasets", nargs="*", type=Path, help="for `speed`, of 128 x 128 pixels")
    arguments = parser.parse_args()
    network = AutoModel.from_pretrained("facebook/dinov2-small").eval()
    torch.set_grad_enabled(False)
    if arguments.measure == "rates":
        rows = (row for folder in arguments.datasets for row in rates(network, folder))
        print_table(["data", "class token, % right", "aligned patches, % right"], rows)
        return

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "generated")
        generate(folder, objects=GALLERY_SIZE, photos=2 * GALLERY_SIZE, size=RESOLUTION)
        trials = [next(read_trials(each)) for each in (folder, *arguments.datasets)]
    torch.set_num_threads(1)
    with threadpool_limits(1):
        header = ["photos", "DINOv2-small embeds one, ms", "relight ranks one, ms", "ratio"]
        print_table(header, (speed(network, trial, trials[0]) for trial in trials))


if __name__ == "__main__":
    main()
