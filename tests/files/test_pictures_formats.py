"""One scene, saved in every format, must come back as the same linear picture."""

import errno
import io
import struct
import sys
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from one_scene import (
    COLUMNS,
    DEEP,
    EIGHT,
    FLOAT,
    LOSSY,
    ROWS,
    SCENE,
    SHALLOW,
    SIXTEEN,
    SIXTEEN_SRGB,
    SRGB_PROFILE,
    allow_bytes,
    assert_refused_once_cut,
    assert_shows_the_scene,
    icc_profile,
    opencv,
    pillow,
    quantise,
    radiance,
    sampled_curve,
    tiff,
    with_alpha,
)
from PIL import Image, ImageOps
from PIL.ExifTags import IFD, Base
from PIL.JpegImagePlugin import JpegImageFile

from specrec.errors import InputError, MissingLibraryError
from specrec.files.images import decode_upright, image_size, open_image, read_mask, read_pixels
from specrec.files.images_open import OpenImage
from specrec.files.pictures import read_picture
from specrec.files.records import Options, PhotoFile


def png_chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def save_png(path, pixels, *chunks):
    data = cv2.imencode(".png", pixels[..., ::-1])[1].tobytes()
    path.write_bytes(data[:33] + b"".join(png_chunk(*chunk) for chunk in chunks) + data[33:])


def save_exr(path, channels):
    exr = pytest.importorskip("OpenEXR")
    exr.File({"type": exr.scanlineimage}, channels).write(str(path))


def save_heic(path, **options):
    heif = pytest.importorskip("pillow_heif")
    heif.from_pillow(Image.fromarray(EIGHT)).save(path, quality=-1, chroma=444, **options)


def save_deep_heic(path):
    heif = pytest.importorskip("pillow_heif")
    heif.from_bytes("RGB;16", (64, 48), SIXTEEN_SRGB.tobytes()).save(path, quality=-1, chroma=444)


def save_dng(path, orientation=1, *more_tags):
    """A Bayer mosaic from a camera whose primaries are sRGB's."""
    pytest.importorskip("rawpy")
    y, x = np.indices(SCENE.shape[:2])
    xyz_to_srgb = [32406, -15372, -4986, -9689, 18758, 415, 557, -2040, 10570]
    tags = [
        (274, "H", 1, orientation),
        (33421, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50717, "H", 1, 65535),
        (50721, "2i", 9, [n for value in xyz_to_srgb for n in (value, 10000)]),
        (50728, "2I", 3, (1, 1) * 3),
        *more_tags,
    ]
    tifffile.imwrite(path, SIXTEEN[y, x, y % 2 + x % 2], photometric="cfa", extratags=tags)


TWELVE_BIT_PPM = b"P6\n# camera\n64 48\n4095\n" + np.round(SCENE * 4095).astype(">u2").tobytes()
WRITERS = {
    "8.png": (pillow("RGB"), SHALLOW),
    "UPPER.PNG": (pillow("RGB"), SHALLOW),
    "rgba.png": (pillow("RGBA"), SHALLOW),
    "profile.png": (pillow("RGB", icc_profile=SRGB_PROFILE), SHALLOW),
    "really a png.jpg": (pillow("RGB", format="PNG"), SHALLOW),
    "16.png": (opencv(SIXTEEN), DEEP),
    "16 rgba.png": (lambda p: cv2.imwrite(str(p), with_alpha(SIXTEEN[..., ::-1])), DEEP),
    "16 srgb chunk.png": (lambda p: save_png(p, SIXTEEN_SRGB, (b"sRGB", b"\0")), DEEP),
    "16 icc.png": (
        lambda p: save_png(p, SIXTEEN_SRGB, (b"iCCP", b"p\0\0" + zlib.compress(SRGB_PROFILE))),
        DEEP,
    ),
    "16 gamma.png": (
        lambda p: save_png(p, quantise(SCENE**0.5, np.uint16), (b"gAMA", struct.pack(">I", 50000))),
        DEEP,
    ),
    "8 linear.png": (
        lambda p: save_png(p, quantise(SCENE, np.uint8), (b"gAMA", struct.pack(">I", 100000))),
        SHALLOW,
    ),
    "rgb.jpg": (pillow("RGB", quality=98, subsampling=0), LOSSY),
    "progressive.JPEG": (pillow("RGB", quality=98, subsampling=0, progressive=True), LOSSY),
    "cmyk.jpg": (pillow("CMYK", quality=98), LOSSY),
    "8.bmp": (pillow("RGB"), SHALLOW),
    "8.webp": (pillow("RGB", lossless=True), SHALLOW),
    "8.ppm": (pillow("RGB"), SHALLOW),
    "16.ppm": (opencv(SIXTEEN), DEEP),
    "12.pnm": (lambda p: p.write_bytes(TWELVE_BIT_PPM), DEEP),
    "float.pfm": (lambda p: p.write_bytes(b"PF\n64 48\n-1.0\n" + FLOAT[::-1].tobytes()), DEEP),
    "float.hdr": (opencv(FLOAT), 0.01),
    "broken exif.jpg": (pillow("RGB", quality=98, subsampling=0, exif=b"Exif\0\0nonsense"), LOSSY),
    "10.heic": (save_deep_heic, LOSSY),
    "float.exr": (lambda p: save_exr(p, {"RGB": FLOAT}), DEEP),
    "half layer.exr": (
        lambda p: save_exr(
            p, {f"view.{c}": FLOAT[..., i].astype("f2") for i, c in enumerate("RGB")}
        ),
        1e-3,
    ),
    "8.heic": (save_heic, LOSSY),
    "8.avif": (pillow("RGB", quality=100, subsampling="4:4:4"), LOSSY),
    "16 cicp.png": (lambda p: save_png(p, SIXTEEN_SRGB, (b"cICP", bytes([1, 13, 0, 1]))), DEEP),
    "16.tiff": (tiff(SIXTEEN), DEEP),  # other layouts have a file of their own
    "camera.DNG": (save_dng, LOSSY),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_scene(tmp_path, name):
    write, tolerance = WRITERS[name]
    write(tmp_path / name)
    assert_shows_the_scene(tmp_path / name, tolerance)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("kept", [0, 0.01, 0.6, 0.9])
def test_a_truncated_file_is_refused(tmp_path, name, kept):
    WRITERS[name][0](tmp_path / name)
    assert_refused_once_cut(tmp_path / name, kept)


@pytest.mark.parametrize("name", ["8.png", "16.png"])
def test_a_png_with_a_changed_byte_is_refused(tmp_path, name):
    WRITERS[name][0](path := tmp_path / name)
    data = bytearray(path.read_bytes())
    for position in range(60, len(data) - 20, len(data) // 40):
        data[position] ^= 0x10
        path.write_bytes(data)
        with pytest.raises(InputError):
            radiance(path)
        data[position] ^= 0x10


@pytest.mark.parametrize("name", ["grey.png", "grey.tif", "grey.pgm", "grey.bmp"])
def test_grey_fills_all_three_channels(tmp_path, name):
    Image.fromarray(EIGHT[..., 0]).save(path := tmp_path / name)
    np.testing.assert_allclose(radiance(path), SCENE[..., [0, 0, 0]], atol=SHALLOW)
    assert read_pixels(path).shape == SCENE.shape[:2]


def test_deep_grey_keeps_every_bit(tmp_path):
    tifffile.imwrite(tmp_path / "inverted.tif", ~SIXTEEN[..., 0], photometric="miniswhite")
    np.testing.assert_array_equal(read_pixels(tmp_path / "inverted.tif"), SIXTEEN[..., 0])
    for name in ("grey.png", "grey.pgm", "grey.tif"):
        cv2.imwrite(str(tmp_path / name), SIXTEEN[..., 0], [cv2.IMWRITE_TIFF_COMPRESSION, 1])
        np.testing.assert_array_equal(read_pixels(tmp_path / name), SIXTEEN[..., 0], strict=True)


@pytest.mark.parametrize("name", ["palette.png", "palette.tif", "palette.bmp"])
def test_a_palette_gives_its_colours(tmp_path, name):
    image = Image.fromarray(EIGHT).quantize(64)
    image.save(tmp_path / name)
    np.testing.assert_array_equal(read_pixels(tmp_path / name), image.convert("RGB"))


def test_the_encoding_overrides_the_default_but_not_a_linear_format(tmp_path):
    opencv(SIXTEEN_SRGB)(tmp_path / "export.png")
    opencv(quantise(SCENE, np.uint8))(tmp_path / "linear.png")
    opencv(FLOAT)(tmp_path / "float.hdr")
    for name, encoding in {
        "export.png": "srgb",
        "linear.png": "linear",
        "float.hdr": "srgb",
    }.items():
        np.testing.assert_allclose(radiance(tmp_path / name, encoding=encoding), SCENE, atol=0.01)


def test_wide_gamut_primaries_become_those_of_srgb(tmp_path):
    adobe_to_xyz = np.array(
        [[0.60974, 0.20528, 0.14919], [0.31111, 0.62567, 0.06322], [0.01947, 0.06087, 0.74457]]
    )
    srgb_to_adobe = np.array([[0.7152, 0.2848, 0], [0, 1, 0], [0, 0.0412, 0.9588]])
    pixels = quantise((SCENE @ srgb_to_adobe.T) ** (256 / 563), np.uint16)
    profile = icc_profile(sampled_curve([563]), adobe_to_xyz)
    tiff(pixels, iccprofile=profile)(tmp_path / "adobe.tif")
    np.testing.assert_allclose(radiance(tmp_path / "adobe.tif"), SCENE, atol=1e-3)


def test_a_damaged_profile_is_named(tmp_path):
    tiff(SIXTEEN, iccprofile=SRGB_PROFILE[:150])(tmp_path / "a.tif")
    with pytest.raises(InputError, match="colour profile"):
        radiance(tmp_path / "a.tif")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_once(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    tagged = io.BytesIO()
    Image.fromarray(EIGHT).save(tagged, "PNG", exif=exif)
    ImageOps.exif_transpose(Image.open(tagged)).save(tmp_path / "upright.png")
    writers = {
        "8.png": pillow("RGB", exif=exif),
        "16.png": lambda p: save_png(p, SIXTEEN, (b"eXIf", exif.tobytes()[6:])),
        "8.jpg": pillow("RGB", exif=exif, quality=98),
        "16.tif": tiff(SIXTEEN, extratags=[(274, "H", 1, orientation)]),
        "cmyk.tif": pillow("CMYK", exif=exif),
        "8.heic": lambda p: save_heic(p, exif=exif.tobytes()),
        "8.avif": pillow("RGB", exif=exif.tobytes(), quality=100, subsampling="4:4:4"),
        "camera.dng": lambda p: save_dng(p, orientation),
    }
    upright = tmp_path / "upright.png"
    expected = read_picture(PhotoFile(upright), Options(), resolution=9).radiance
    for name, write in writers.items():
        write(tmp_path / name)
        assert image_size(tmp_path / name) == Image.open(upright).size[::-1], name
        result = read_picture(PhotoFile(tmp_path / name), Options(), resolution=9).radiance
        np.testing.assert_allclose(result, expected, atol=LOSSY, err_msg=name)


def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    for side in (16_000, 60_000):
        header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
        (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + png_chunk(b"IDAT", b"x"))
        (tmp_path / "a.pfm").write_text(f"PF\n{side} {side}\n-1\n")
        (tmp_path / "a.pgm").write_text(f"P5\n{side} {side}\n255\n")
        (tmp_path / "a.hdr").write_text(f"#?RADIANCE\n\n-Y {side} +X {side}\n")
        for path in tmp_path.iterdir():
            with pytest.raises(InputError, match=r"limit of \d+ megapixels"):
                read_pixels(path)


@pytest.mark.parametrize("name", ["float.exr", "alpha.tif", "float.pfm"])
def test_what_would_not_fit_in_memory_is_refused_with_a_remedy(tmp_path, monkeypatch, name):
    save_exr(tmp_path / "float.exr", {"RGB": FLOAT})
    tiff(np.dstack([FLOAT, FLOAT[..., 0]]))(tmp_path / "alpha.tif")
    opencv(FLOAT)(tmp_path / "float.pfm")
    opencv(SIXTEEN)(tmp_path / "remedy.png")
    allow_bytes(monkeypatch, 7.2)
    with pytest.raises(InputError, match=r"export it as .* 16-bit PNG"):
        image_size(tmp_path / name)
    assert radiance(tmp_path / "remedy.png").shape == SCENE.shape


@pytest.mark.parametrize(
    "suffix", [".png", ".tif", ".ppm", ".hdr", ".exr", ".heic", ".nef", ".doc"]
)
def test_a_file_that_is_no_image_is_refused(tmp_path, suffix):
    (path := tmp_path / f"a{suffix}").write_text("<html>Please sign in</html>" * 10)
    with pytest.raises((InputError, MissingLibraryError)):
        read_pixels(path)


def test_a_missing_library_is_not_taken_for_a_bad_file(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "rawpy", None)
    (tmp_path / "a.nef").write_bytes(b"raw")
    with pytest.raises(MissingLibraryError, match="formats"):
        read_pixels(tmp_path / "a.nef")


DISK = np.hypot(ROWS - 0.5, COLUMNS - 0.4) < 0.3
ON = DISK.astype(np.uint8) * 255
MASKS = {
    "bilevel.png": Image.fromarray(DISK),
    "bilevel.tif": Image.fromarray(DISK),
    "bilevel.pbm": Image.fromarray(DISK),
    "ones.png": Image.fromarray(DISK.astype(np.uint8)),
    "lossy.jpg": Image.fromarray(ON),
    "red.png": Image.fromarray(np.dstack([ON, 0 * ON, 0 * ON])),
    "opaque.png": Image.fromarray(ON).convert("RGBA"),
    "white cut-out.png": Image.fromarray(np.dstack([0 * ON + 255, ON])),
    "black cut-out.png": Image.fromarray(np.dstack([0 * ON, ON])),
}


@pytest.mark.parametrize("name", MASKS)
def test_masks_as_editors_save_them(tmp_path, name):
    MASKS[name].save(tmp_path / name)
    np.testing.assert_array_equal(read_mask(tmp_path / name), DISK, strict=True)


@pytest.mark.parametrize("mode", ["L", "P", "RGB", "I;16"])
def test_a_transparent_colour_is_background(tmp_path, mode):
    image = Image.fromarray(255 - ON).convert(mode)
    image.save(tmp_path / "mask.png", transparency=image.getpixel((0, 0)))
    np.testing.assert_array_equal(read_mask(tmp_path / "mask.png"), DISK)


@pytest.mark.parametrize(
    "name",
    ["rgb.jpg", "16.png", "8.heic", "8.avif", "16.tiff", "float.exr", "16.ppm", "camera.DNG"],
)
def test_a_photo_is_read_by_its_content(tmp_path, name):
    WRITERS[name][0](path := tmp_path / name)
    expected = radiance(path)
    for suffix in (".jpg", ".heic", ".tif", ".nef", ""):
        path = path.rename(tmp_path / f"misnamed{suffix}")
        np.testing.assert_array_equal(radiance(path), expected)


def test_code_points_give_primaries_and_name_hdr(tmp_path):
    srgb_to_p3 = np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]])
    path = tmp_path / "a.png"
    save_png(path, quantise(SCENE @ srgb_to_p3.T, np.uint16), (b"cICP", bytes([12, 8, 0, 1])))
    np.testing.assert_allclose(radiance(path), SCENE, atol=1e-3)
    save_png(path, SIXTEEN, (b"cICP", bytes([9, 16, 0, 1])))
    with pytest.raises(InputError, match="PQ"):
        radiance(path)


def test_a_raw_photo_is_trimmed_as_viewers_trim_it(tmp_path):
    save_dng(path := tmp_path / "a.dng", 1, (50719, "H", 2, (8, 4)), (50720, "H", 2, (52, 40)))
    assert image_size(path) == (40, 52)
    np.testing.assert_allclose(radiance(path), SCENE[4:44, 8:60], atol=0.005)


@pytest.mark.parametrize(("left", "top"), [(20, 10), (-4, 70)])
def test_exr_data_lies_in_its_display_window(tmp_path, left, top):
    exr = pytest.importorskip("OpenEXR")
    corners = {
        "dataWindow": [[left, top], [left + 63, top + 47]],
        "displayWindow": [[0, 0], [99, 99]],
    }
    header = {name: tuple(np.array(box, np.int32)) for name, box in corners.items()}
    exr.File({"type": exr.scanlineimage} | header, {"RGB": FLOAT}).write(str(tmp_path / "a.exr"))
    expected = np.zeros((200, 200, 3), np.float32)
    expected[top : top + 48, 10 + left : 74 + left] = FLOAT
    np.testing.assert_array_equal(read_pixels(tmp_path / "a.exr"), expected[:100, 10:110])


SENSOR = {Base.FocalLength: 8.0, Base.FocalPlaneXResolution: 200.0}
LENSES = [
    ({Base.FocalLengthIn35mmFilm: 26}, 26 * 80 / np.hypot(36, 24)),
    (SENSOR | {Base.FocalPlaneResolutionUnit: 3}, 160),
    (SENSOR | {Base.FocalPlaneResolutionUnit: 3, Base.ExifImageWidth: 128}, 80),
    ({Base.FocalLength: 8.0, Base.FocalLengthIn35mmFilm: 0}, None),
]


@pytest.mark.parametrize(("tags", "focal"), LENSES)
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "avif", "tif", "heic"])
def test_the_focal_length_is_in_pixels(tmp_path, suffix, tags, focal):
    exif = Image.Exif()
    exif[IFD.Exif] = dict(tags)
    path = tmp_path / f"a.{suffix}"
    save_heic(path, exif=exif.tobytes()) if suffix == "heic" else pillow(
        "RGB", exif=exif.tobytes()
    )(path)
    with open_image(path) as image:
        assert image.focal == pytest.approx(focal)


def test_a_raw_photo_has_a_focal_length(tmp_path):
    save_dng(tmp_path / "a.dng", 1, (Base.FocalLengthIn35mmFilm.value, "H", 1, 26))
    with open_image(tmp_path / "a.dng") as image:
        assert image.focal == pytest.approx(LENSES[0][1])


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_jpeg_decoded_smaller_gives_the_same_picture(tmp_path, monkeypatch, orientation):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    Image.fromarray(EIGHT).resize((1600, 1200)).save(tmp_path / "a.jpg", exif=exif, quality=95)
    upright = ImageOps.exif_transpose(Image.open(tmp_path / "a.jpg"))
    upright.save(tmp_path / "a.bmp")
    mask = np.zeros(upright.size[::-1], bool)
    mask[301:900, 333:850] = True
    Image.fromarray(mask).save(tmp_path / "mask.png")
    drafts, draft = [], JpegImageFile.draft
    monkeypatch.setattr(JpegImageFile, "draft", lambda *given: drafts.append(draft(*given)))
    small, whole = (
        read_picture(
            PhotoFile(tmp_path / name, mask=tmp_path / "mask.png", landmarks=((400, 500),)),
            Options(),
            resolution=16,
        )
        for name in ("a.jpg", "a.bmp")
    )
    assert len(drafts) == 1
    np.testing.assert_allclose(small.radiance, whole.radiance, atol=0.01)
    np.testing.assert_allclose(small.landmarks, whole.landmarks, atol=0.2)


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (MemoryError(), MemoryError),
        (cv2.error("(-4:Insufficient memory) Failed to allocate 9 bytes"), MemoryError),
        (OSError("out of memory when reading image file"), MemoryError),
        (OSError(errno.EIO, "Input/output error"), OSError),
        (OSError(errno.EMFILE, "Too many open files"), OSError),
    ],
)
def test_a_fault_of_the_machine_is_not_blamed_on_the_file(tmp_path, monkeypatch, fault, raised):
    def fail(*_, **__):
        raise fault

    opencv(SIXTEEN)(tmp_path / "a.png")
    monkeypatch.setattr(cv2, "imread", fail)
    with pytest.raises(raised):
        radiance(tmp_path / "a.png")


def test_a_decoder_that_hides_its_lack_of_memory_is_seen_through():
    def fail(factor):
        raise OSError("broken data stream")

    with pytest.raises(MemoryError):
        decode_upright(OpenImage((10**9, 10**9), fail, pixel_bytes=4), 2)
