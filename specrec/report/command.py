"""The command that draws any photo's evidence, which the page offers where it has none."""

from specrec.files.records import PhotoFile


def identify_words(file: PhotoFile) -> list[str]:
    """The arguments that tell `specrec identify` of a photo what its dataset says."""
    numbers = {
        "box": file.box,
        "camera": file.camera,
        "light": file.light,
        "landmarks": [value for point in file.landmarks for value in point],
    }
    hints = [f"--{key}={','.join(f'{x:.9g}' for x in own)}" for key, own in numbers.items() if own]
    return [str(file.path), *hints, *([f"--mask={file.mask}"] if file.mask else [])]
