"""Checking a pull request's entry. Its files are read from git as data, and never checked out."""

import subprocess
import tempfile
from pathlib import Path

from ddicoco_bench.errors import SHOWN, InputError, raise_faults, some
from ddicoco_bench.leaderboard.benchmarks import Benchmarks
from ddicoco_bench.leaderboard.entry import (
    FOLDER_NAME,
    MAX_BYTES,
    METADATA_FILE,
    SUBMISSIONS,
    Entry,
    check_name,
    file_faults,
    read_submission,
)

PLAIN_FILE, PROGRAM = "100644", "100755"


def check_pull_request(repository: Path, base: str, head: str, benchmarks: Benchmarks) -> Entry:
    """The entry that `head` adds, if it adds one new folder of valid files and changes nothing else."""
    base, head = (
        _git(repository, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}").decode().strip()
        for ref in (base, head)
    )
    fields = _git(repository, "diff", "--raw", "--no-renames", "--no-abbrev", "-z", f"{base}...{head}")
    parts = fields.decode(errors="replace").split("\0")
    changes = {path: facts.split() for facts, path in zip(parts[:-1:2], parts[1::2], strict=True)}
    folders = sorted(
        {p.split("/")[1] for p in changes if p.startswith(f"{SUBMISSIONS}/") and p.count("/") > 1}
    )
    if len(folders) != 1 or not FOLDER_NAME.fullmatch(folders[0]):
        raise InputError(
            f"A submission adds one folder to {SUBMISSIONS}/, named in lower-case letters, digits and '-'. "
            f"This changes {some(map(repr, changes)) or 'nothing'}."
        )
    folder = f"{SUBMISSIONS}/{folders[0]}"
    outside = [path for path in changes if not path.startswith(f"{folder}/")]
    faults = [f"it changes files outside its folder: {some(map(repr, outside))}"] if outside else []
    if _git(repository, "ls-tree", "--full-tree", base, folder):
        faults.append(f"{folder} is already on the board; submit under a new name")
    raise_faults("The pull request", faults)
    blobs = {path.removeprefix(f"{folder}/"): (facts[1], facts[3]) for path, facts in changes.items()}
    for name, (mode, blob) in list(blobs.items())[:SHOWN]:
        if mode == PROGRAM and name in MAX_BYTES:
            file = f"{folder}/{name}"
            faults.append(
                f"{name} is marked as a program (mode 755). Run `chmod 644 {file}` and "
                f"`git update-index --chmod=-x {file}`, then commit"
            )
            continue
        size = int(_git(repository, "cat-file", "-s", blob)) if mode == PLAIN_FILE else 0
        faults += file_faults(name, size, mode == PLAIN_FILE)
    raise_faults("The pull request", faults)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, folder).mkdir(parents=True)
        for name, (_, blob) in blobs.items():
            Path(scratch, folder, name).write_bytes(_git(repository, "cat-file", "blob", blob))
        try:
            entry = read_submission(Path(scratch, folder), benchmarks)
        except InputError as error:
            raise InputError(str(error).replace(f"{scratch}/", "")) from error
    check_name(entry.metadata, _entries_at(repository, base))
    return entry


def _entries_at(repository: Path, commit: str) -> dict[str, bytes]:
    listing = _git(repository, "ls-tree", "--full-tree", "-r", "--name-only", "-z", commit, SUBMISSIONS)
    paths = [path for path in listing.decode(errors="replace").split("\0") if path.endswith(METADATA_FILE)]
    return {path.split("/")[1]: _git(repository, "cat-file", "blob", f"{commit}:{path}") for path in paths}


def _git(repository: Path, *arguments: str) -> bytes:
    done = subprocess.run(["git", "-C", repository, *arguments], capture_output=True, check=False)
    if done.returncode:
        raise InputError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
