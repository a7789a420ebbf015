"""Masks from SAM 2.1, for objects whose backdrop is not plain."""

from typing import Any

import cv2
import numpy as np

from specrec.errors import require
from specrec.scene import Array

_SIDE = 384  # its masks are nearly those at 1,024, for a tenth of the time
_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


class Segmenter:
    """A SAM 2 model from a local folder. Prompts refer to the image last given to `look`."""

    def __init__(self, folder: str) -> None:
        self._torch = require("torch", extra="scenes", purpose="Finding an object in a scene")
        library = require("transformers", extra="scenes", purpose="Finding an object in a scene")
        library.logging.set_verbosity_error()
        library.logging.disable_progress_bar()
        config = library.Sam2Config.from_pretrained(folder, local_files_only=True)
        config.prompt_encoder_config.image_size = _SIDE
        config.vision_config.backbone_config.image_size = [_SIDE, _SIDE]
        config.vision_config.backbone_feature_sizes = [[_SIDE // step] * 2 for step in (4, 8, 16)]
        model = library.Sam2Model.from_pretrained(folder, config=config, local_files_only=True)
        self._model = model.eval()

    def look(self, image: Array) -> None:
        """Encode an (h, w, 3) image of display values from 0 to 1."""
        self._shape = image.shape[:2]
        self._scale = _SIDE / np.array(self._shape[::-1])
        how = cv2.INTER_AREA if self._scale.max() < 1 else cv2.INTER_CUBIC
        pixels = (cv2.resize(image, (_SIDE, _SIDE), interpolation=how) - _MEAN) / _DEVIATION
        # Allowing lower precision moves the products to oneDNN, which is faster even without it.
        quickly = self._torch.backends.mkldnn.flags(True, allow_tf32=None, fp32_precision="bf16")
        with self._torch.inference_mode(), quickly:
            batch = self._torch.from_numpy(pixels).permute(2, 0, 1)[None]
            self._embeddings = self._model.get_image_embeddings(batch)

    def novelty(self) -> Array:
        """How unlike all of the image's border each cell of a coarse grid looks, from 0 to 2."""
        features = self._embeddings[-1][0].numpy()
        features = features - features.mean(axis=(1, 2), keepdims=True)
        features /= np.linalg.norm(features, axis=0) + 1e-9
        rim = np.ones(features.shape[1:], bool)
        rim[2:-2, 2:-2] = False
        return 1 - np.einsum("cn,chw->nhw", features[:, rim], features, optimize=True).max(axis=0)

    def within(self, boxes: Array) -> tuple[Array, Array]:
        """Three masks for each of (n, 4) boxes of x, y, width and height, as `at` gives them."""
        corners = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]) * np.tile(self._scale, 2)
        return self._decode(input_boxes=self._torch.tensor(corners[None]).float())

    def at(self, points: Array) -> tuple[Array, Array]:
        """Three masks for each of (n, 2) points, as coarse logits, and their quality up to 1."""
        places = self._torch.tensor(points * self._scale).float()[None, :, None]
        return self._decode(
            input_points=places, input_labels=self._torch.ones(places.shape[:3]).long()
        )

    def _decode(self, **prompts: Any) -> tuple[Array, Array]:
        with self._torch.inference_mode():
            found = self._model(image_embeddings=self._embeddings, multimask_output=True, **prompts)
        logits = found.pred_masks[0].flatten(0, 1).numpy()
        # The model's own estimate of overlap is fooled by a mask that merely fills the box.
        stability = (logits > 1).sum(axis=(1, 2)) / (1 + (logits > -1).sum(axis=(1, 2)))
        return logits, 0.4 * found.iou_scores.flatten().numpy() + 0.6 * stability
