"""Fit the inspector to the photos that `photograph.py` made.

    python training/fit_inspector.py FOLDER [--epochs N] [--resume] [--bfloat16]

After each epoch it prints how many of the held-out families' look-alikes would pass.
"""

import argparse
from collections import deque
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from models import cached
from pairs import SCALE, family_pairs, is_held_out
from torch import nn
from torch.nn import functional
from torch.nn.utils import parametrize

from specrec.pose.inspector import STRIDES, WEIGHTS_FILE
from specrec.pose.planes import ACROSS, UP

BATCH, WIDTHS = 16, (24, 32, 48, 48, 48, 48)
DIFFERS = 0.2  # of a cell's pixels
KERNEL_NORM = 2.5  # about where decay holds a kernel, so that a resumed fit takes steps as large


class AsMatrix(nn.Module):
    """Keeps a kernel as a matrix, which is all that the Muon optimiser takes."""

    def __init__(self, side):
        super().__init__()
        self.side = side

    def forward(self, matrix):
        return matrix.unflatten(1, (self.side, self.side, -1)).permute(0, 3, 1, 2)

    def right_inverse(self, kernel):
        return kernel.permute(0, 2, 3, 1).flatten(1)


class Network(nn.Module):
    """`inspector.inspect` with batch normalisation, which `arrays` folds into the weights."""

    def __init__(self, channels, *, bfloat16):
        super().__init__()
        self.layers, self.bfloat16 = nn.Sequential(), bfloat16
        for stride, width in zip(STRIDES, WIDTHS, strict=True):
            convolution = nn.Conv2d(channels, width, stride + 2, stride, 1, bias=False)
            parametrize.register_parametrization(
                convolution, "weight", AsMatrix(stride + 2), unsafe=True
            )
            self.layers.append(nn.Sequential(convolution, nn.BatchNorm2d(width), nn.ReLU(True)))
            channels = width
        self.head = nn.Conv2d(channels, 3, 1)
        self.head.bias.data[0] = -9

    def forward(self, planes):
        with torch.autocast("cpu", torch.bfloat16, self.bfloat16):
            hidden = self.layers(planes)
        features, reliefs, attention = self.head(hidden.float()).flatten(2).unbind(1)
        return features, features.logsumexp(1), (attention.softmax(1) * reliefs).sum(1)

    @torch.no_grad()
    def resume(self, arrays, planes):
        """Undo `arrays`, with the statistics of these planes."""
        arrays = {name: torch.from_numpy(each).float() for name, each in arrays.items()}
        for index, (convolution, norm, _) in enumerate(self.layers):
            weights = arrays[f"weight{index}"].T
            gain = weights.norm(dim=1) / KERNEL_NORM
            convolution.parametrizations.weight.original.copy_(weights / gain[:, None])
            variance, mean = torch.var_mean(convolution(planes), dim=(0, 2, 3))
            norm.running_var.copy_(variance)
            norm.running_mean.copy_(mean)
            norm.weight.copy_(gain * (variance + norm.eps).sqrt())
            norm.bias.copy_(arrays[f"bias{index}"] + gain * mean)
            planes = self.layers[index].eval()(planes)
        self.head.weight.copy_(arrays["weight"].T[..., None, None])
        self.head.bias.copy_(arrays["bias"])

    def arrays(self):
        arrays = {"weight": self.head.weight[..., 0, 0].T, "bias": self.head.bias}
        for index, (convolution, norm, _) in enumerate(self.layers):
            gain = norm.weight / (norm.running_var + norm.eps).sqrt()
            arrays[f"weight{index}"] = convolution.parametrizations.weight.original.T * gain
            arrays[f"bias{index}"] = norm.bias - gain * norm.running_mean
        return {name: each.detach().numpy().astype(np.float16) for name, each in arrays.items()}


def read_pairs(folder):
    strangers, sets = deque(maxlen=40), ([], [])
    for path in sorted(folder.glob("*.pickle")):
        made = family_pairs(path, np.random.default_rng(int(path.stem)), strangers)
        sets[is_held_out(path)].extend(cached(path.with_suffix(".pairs"), partial(list, made)))
    return sets


def batch_of(pairs, rng=None):
    """Planes, cells and labels. With `rng`, each pair is turned or mirrored at random."""
    if rng is not None:
        pairs = [(*turned(rng, planes, cells), *rest) for planes, cells, *rest in pairs]
    planes, cells, reliefs, _ = map(np.array, zip(*pairs, strict=True))
    planes = torch.from_numpy(planes).permute(0, 3, 1, 2) / SCALE
    return planes, torch.from_numpy(cells), torch.from_numpy(reliefs)


def turned(rng, planes, cells):
    mirror, is_transposed = rng.integers(-1, 3), rng.random() < 0.5
    planes, cells = (
        each.copy() if mirror > 1 else cv2.flip(each, mirror) for each in (planes, cells)
    )
    if is_transposed:
        planes, cells = cv2.transpose(planes), cells.T
    signs = {-1: (-1, -1), 0: (1, -1), 1: (-1, 1), 2: (1, 1)}[mirror]
    x, y = signs[0] * planes[..., ACROSS], signs[1] * planes[..., UP]
    planes[..., ACROSS], planes[..., UP] = (-y, -x) if is_transposed else (x, y)
    return planes, cells


def loss_of(network, planes, cells, is_relief):
    features, feature, relief = network(planes)
    entropy = functional.binary_cross_entropy_with_logits
    # Next to a difference, either answer will do. Cells' odds add up, and many differ at once.
    differs = (cells > DIFFERS).flatten(1).float()
    counts = 3 * differs + 1 - functional.max_pool2d((cells > 0).float(), 3, 1, 1).flatten(1)
    has_feature = cells.flatten(1).sum(1) > 0
    return (
        entropy(features + 5, differs, counts, reduction="sum") / (40 * len(planes))
        + entropy(feature, has_feature.float(), (~is_relief).float())
        + entropy(relief, is_relief.float(), (is_relief | ~has_feature).float())
    )


def report(network, pairs):
    """Of each kind, the look-alikes that pass where 70% of the true scans do."""
    if not pairs:
        return
    with torch.no_grad():
        batches = (batch_of(pairs[k : k + BATCH])[0] for k in range(0, len(pairs), BATCH))
        odds = np.concatenate([torch.logaddexp(*network(each)[1:]) for each in batches])
    is_other = np.array([relief or cells.any() for _, cells, relief, _ in pairs])
    nouns = np.array([each[3] for each in pairs])
    for noun in np.unique(nouns):
        limit = np.quantile(odds[(nouns == noun) & ~is_other], 0.7)
        print(f"{noun} {(odds[(nouns == noun) & is_other] < limit).mean():.1%}", end="  ")
    print(flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--epochs", type=int, default=12)
    parser.add_argument("--resume", action="store_true", help="go on from the present weights")
    parser.add_argument("--bfloat16", action="store_true", help="faster, if the processor has it")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    rng, (taught, held_out) = np.random.default_rng(0), read_pairs(arguments.folder)
    network = Network(taught[0][0].shape[2], bfloat16=arguments.bfloat16)
    if arguments.resume:
        before = dict(np.load(WEIGHTS_FILE))
        network.resume(before, batch_of(taught[:: len(taught) // 200])[0])
    steps, pace = len(taught) // BATCH, 0.25 if arguments.resume else 1
    kernels = [each for each in network.parameters() if each.ndim == 2]
    optimisers = (
        torch.optim.Muon(kernels, 0.012, weight_decay=0.03),
        torch.optim.AdamW([each for each in network.parameters() if each.ndim != 2], 4e-3),
    )
    schedules = [
        torch.optim.lr_scheduler.LinearLR(each, pace, 0, arguments.epochs * steps)
        for each in optimisers
    ]
    for _ in range(arguments.epochs):
        network.train()
        for rows in rng.permutation(len(taught))[: steps * BATCH].reshape(steps, BATCH):
            network.zero_grad()
            loss_of(network, *batch_of([taught[row] for row in rows], rng)).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 3)
            for each in (*optimisers, *schedules):
                each.step()
        report(network.eval(), held_out)
    arrays = network.arrays()
    if arguments.resume:  # halfway back, it keeps what only the earlier photos taught
        arrays = {name: (each + before[name]) / 2 for name, each in arrays.items()}
    np.savez_compressed(WEIGHTS_FILE, **arrays)


if __name__ == "__main__":
    main()
