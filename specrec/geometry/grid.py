"""The size of the pixel grid on which scans and photos meet."""


def grid_shape(frame: tuple[int, int], resolution: int) -> tuple[int, int]:
    """Reduce a frame's (height, width) until its long side is at most `resolution`.

    A frame is never enlarged. The grid covers the whole frame, edge to edge, so after rounding its
    pixels may be very slightly oblong.
    """
    height, width = frame
    scale = min(1.0, resolution / max(height, width))
    return max(1, round(height * scale)), max(1, round(width * scale))
