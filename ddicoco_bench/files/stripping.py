"""A photograph without its metadata, such as where it was taken and by whom. Its pixels are unchanged."""

import io
import re

from PIL import ExifTags, Image

from ddicoco_bench.files.images import StoredFile, as_rgb, open_image

_PNG_CHUNKS = {b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"gAMA", b"cHRM", b"sRGB", b"iCCP"}
# In a JPEG's compressed data, FF is followed only by 00 or a restart marker.
_JPEG_MARKER = re.compile(rb"\xff([^\x00\x01\xd0-\xd8\xff])")
_END_OF_IMAGE, _COMMENT, _APPLICATION_SEGMENTS = 0xD9, 0xFE, range(0xE0, 0xF0)
_NEEDED_FOR_COLOUR = (b"JFIF\0", b"ICC_PROFILE\0", b"Adobe")


def without_metadata(file: StoredFile) -> bytes:
    """A JPEG or PNG that gives `read_image`'s pixels once it is turned upright and converted to RGB."""
    image = open_image(file)
    orientation = image.info["stored_orientation"]
    # Encoding again is slow, and would make a JPEG several times larger.
    if image.mode in ("RGB", "RGBA", "L") and image.format in ("JPEG", "MPO"):
        return _stripped_jpeg(file.read_bytes(), orientation)
    if image.mode in ("RGB", "RGBA", "L") and image.format == "PNG" and orientation == 1:
        return _stripped_png(file.read_bytes())
    buffer = io.BytesIO()
    as_rgb(image, file).save(buffer, "PNG", compress_level=1, icc_profile=None)
    return buffer.getvalue()


def _stripped_jpeg(content: bytes, orientation: int) -> bytes:
    """Whatever follows the first image goes too: phones put previews and films there."""
    kept, position = [b"\xff\xd8", _orientation_segment(orientation)], 2
    while marker := _JPEG_MARKER.search(content, position):
        kept.append(content[position : marker.start()])
        if (code := marker[1][0]) == _END_OF_IMAGE:
            return b"".join([*kept, marker[0]])
        position = marker.end() + int.from_bytes(content[marker.end() : marker.end() + 2])
        segment = content[marker.start() : position]
        is_metadata = code == _COMMENT or code in _APPLICATION_SEGMENTS
        if not is_metadata or segment[4:].startswith(_NEEDED_FOR_COLOUR):
            kept.append(segment)
    return b"".join([*kept, content[position:]])


def _orientation_segment(orientation: int) -> bytes:
    if orientation == 1:
        return b""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return b"\xff\xe1" + (len(exif.tobytes()) + 2).to_bytes(2) + exif.tobytes()


def _stripped_png(content: bytes) -> bytes:
    kept, position, name = [content[:8]], 8, b""
    while position < len(content) and name != b"IEND":
        length, name = int.from_bytes(content[position : position + 4]), content[position + 4 : position + 8]
        end = position + length + 12  # With its length, name and checksum.
        if name in _PNG_CHUNKS:
            kept.append(content[position:end])
        position = end
    return b"".join(kept)
