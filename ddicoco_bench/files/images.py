"""The one image reader, over folders and zips. A zip is read in memory and never unpacked."""

import hashlib
import io
import os
import struct
import warnings
import zipfile
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from ddicoco_bench.errors import InputError
from ddicoco_bench.files.ids import IMAGE_ENDINGS
from ddicoco_bench.files.nclx import from_nclx

MAX_PIXELS = 150_000_000
MAX_FILE_BYTES = 512 * 2**20
MAX_UNPACKED_BYTES = 64 * 2**30
FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP")
FORMAT_NAMES = "PNG, JPEG, HEIC, TIFF, BMP or WebP"
UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class StoredFile:
    """A file on disk or, with `member`, inside the zip at `path`."""

    path: Path
    member: str | None = None

    def __str__(self) -> str:
        return str(self.path) if self.member is None else f"{self.path}:{self.member}"

    @property
    def name(self) -> str:
        return self.path.name if self.member is None else PurePosixPath(self.member).name

    @property
    def stamp(self) -> str:
        """It changes whenever the file does."""
        if not self.path.exists():
            return "missing"
        status = self.path.stat()
        return repr((str(self.path.resolve()), self.member, status.st_size, status.st_ctime_ns))

    def digest(self) -> str:
        return hashlib.sha256(self.read_bytes()).hexdigest()[:16]

    def read_bytes(self) -> bytes:
        try:
            if self.member is None:
                self._limit(self.path.stat().st_size)
                return self.path.read_bytes()
            archive = _open_zip(self.path, self.path.stat().st_mtime_ns, os.getpid())
            self._limit(size := archive.getinfo(self.member).file_size)
            with archive.open(self.member) as file:
                return file.read(size)
        except (OSError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise InputError(f"Cannot read {self}: {getattr(error, 'strerror', None) or error}.") from error

    def _limit(self, size: int) -> None:
        if size > MAX_FILE_BYTES:
            raise InputError(f"{self} is too large: the limit is {MAX_FILE_BYTES:,} bytes.")


def list_files(source: Path, endings: tuple[str, ...] | None = IMAGE_ENDINGS) -> list[StoredFile]:
    """The files with these endings in any letter case, or all, below a folder or in a zip, but litter."""
    if source.is_dir():
        found = {name: StoredFile(source / name) for name in _walk(source)}
    elif source.is_file():
        archive = _open_zip(source, source.stat().st_mtime_ns, os.getpid())
        found = {name: StoredFile(source, name) for name in archive.namelist() if not name.endswith("/")}
    else:
        raise InputError(f"{source} does not exist.")
    return [
        found[name]
        for name in sorted(found)
        if (endings is None or name.rpartition(".")[2].lower() in endings)
        and not any(map(_is_litter, name.split("/")))
    ]


def open_image(file: StoredFile | Path, *, at_least: int | None = None) -> Image.Image:
    """The decoded image, upright, in its own mode.

    Its `info` has the `stored_orientation` that was undone, and its upright `full_size`.
    With `at_least`, a JPEG may be decoded at a smaller scale whose sides are no shorter than that.
    """
    stored = file if isinstance(file, StoredFile) else StoredFile(file)
    too_large = InputError(f"{file} is too large: the limit is {MAX_PIXELS:,} pixels.")
    content = stored.read_bytes()
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(content), formats=_formats_for(content))
        if image.width * image.height > MAX_PIXELS:
            raise too_large
        full_size = image.size
        if at_least is not None:
            image.draft(None, (at_least, at_least))
        image.load()
    except InputError, Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError as error:
        raise InputError(f"{file} is not a {FORMAT_NAMES} image.") from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise InputError(f"{file} is damaged: {error}.") from error
    orientation = _orientation(image)
    upright = image.transpose(UPRIGHT[orientation]) if orientation in UPRIGHT else image
    upright.format, upright.info["stored_orientation"] = image.format, orientation
    upright.info["full_size"] = full_size[::-1] if orientation >= 5 else full_size
    return upright


def read_image(file: StoredFile | Path, *, at_least: int | None = None, srgb: bool = False) -> Image.Image:
    """The upright image as 8-bit RGB, without alpha. Its colour profile is applied only for `srgb`."""
    image = open_image(file, at_least=at_least)
    return as_srgb(image, file) if srgb else as_rgb(image, file)


def as_srgb(image: Image.Image, file: object) -> Image.Image:
    """As `as_rgb`, in the colours that a browser shows. As there, an unusable profile counts as none."""
    if not (embedded := image.info.get("icc_profile")):
        nclx = image.info.get("nclx_profile")
        return from_nclx(as_rgb(image, file), nclx, file) if nclx else as_rgb(image, file)
    from PIL import ImageCms

    source = image if image.mode in ("L", "CMYK") else as_rgb(image, file)
    try:
        profile = ImageCms.ImageCmsProfile(io.BytesIO(embedded))
        if ImageCms.getProfileDescription(profile).startswith("sRGB IEC"):
            return as_rgb(image, file)
        intent = ImageCms.Intent.RELATIVE_COLORIMETRIC
        converted = ImageCms.profileToProfile(source, profile, ImageCms.createProfile("sRGB"), intent, "RGB")
    except OSError, ImageCms.PyCMSError:
        converted = None
    return converted or as_rgb(image, file)


def as_rgb(image: Image.Image, file: object) -> Image.Image:
    if image.mode in ("I", "F"):
        raise InputError(f"{file} has 32-bit values, whose range is unknown. Save it with 8 or 16 bits.")
    if image.mode.startswith("I"):
        # Pillow clips 16-bit grey at 255 instead of scaling it.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image.info.pop("transparency", None)
    return image if image.mode == "RGB" else image.convert("RGB")


def _formats_for(content: bytes) -> tuple[str, ...]:
    if content[4:8] != b"ftyp":
        return FORMATS
    from pillow_heif import register_heif_opener

    register_heif_opener(thumbnails=False)
    return ("HEIF",)


def _orientation(image: Image.Image) -> int:
    """Only this tag is read. Pillow's `exif_transpose` writes all the others back, and fails on odd ones."""
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    except SyntaxError, ValueError, TypeError, OSError, struct.error:
        return 1
    return next((known for known in UPRIGHT if known == orientation), 1)


def _is_litter(part: str) -> bool:
    return part == "__MACOSX" or (part.startswith(".") and part not in (".", ".."))


def _walk(folder: Path) -> list[str]:
    names: list[str] = []
    seen = set()
    for root, folders, files in os.walk(folder, followlinks=True):
        seen.add(Path(root).resolve())
        folders[:] = [f for f in sorted(folders) if not _is_litter(f) and Path(root, f).resolve() not in seen]
        prefix = Path(root).relative_to(folder).as_posix()
        names.extend(name if prefix == "." else f"{prefix}/{name}" for name in files)
    return names


@lru_cache(maxsize=4)
def _open_zip(path: Path, modified: int, process: int) -> zipfile.ZipFile:
    """Kept open, since its index is slow to read; once a process, since forks share file positions."""
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile as error:
        raise InputError(
            f"{path} is neither a folder nor a whole zip. Was its download cut short?"
        ) from error
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"{path} is too large: the limit is {MAX_UNPACKED_BYTES:,} bytes once unpacked.")
    return archive
