"""What the binaries of a wheel tell, as `cudafit inspect` reads them."""

import json
import mmap
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from packaging.version import Version

from tables.index import File, Index
from tables.remote import Failure, open_zip

T = TypeVar("T")

BINARIES = {"linux": ("elf", "x86_64"), "aarch64": ("elf", "aarch64"), "windows": ("pe", "x86_64")}
# Texts in a binary: the cuBLAS that it loads or opens by name, and the release of an assembler that it is.
CUBLAS = re.compile(rb"cublas(?:\.so\.\d+|64_\d+\.dll)")
ASSEMBLER = re.compile(rb"Cuda compilation tools, release (\d+\.\d+)")


@dataclass(frozen=True)
class Code:
    cudas: list[Version]
    targets: str
    cudnn: str
    lacks_cublas: bool

    def majors(self) -> str:
        return " ".join(map(str, sorted({cuda.major for cuda in self.cudas})))


class Inspector:
    def __init__(self, index: Index, program: Path) -> None:
        self.index, self.program = index, program

    def code(self, wheel: File, patterns: list[str], platform: str) -> Code:
        """Of the members that match the first pattern that any does. A wheel for "any" may hold another system's."""
        found = json.loads(self.index.remembered(f"{wheel.url} {patterns}", lambda: self._read(wheel, patterns)))
        files = [file for file in found["files"] if (file["format"], file["architecture"]) == BINARIES[platform]]
        cudas = {Version(cuda) for file in files if (cuda := file["cuda"] or file["assembler"])}
        loaded = " ".join(library["name"] for file in files for library in file["libraries"])
        cudnn = re.search(r"cudnn(?:(?:-\w+)?\.so\.|64_)(\d+)", loaded)
        return Code(
            sorted(cudas),
            targets_text({target for file in files for target in _targets(file)}),
            cudnn[1] if cudnn else "",
            any(file["names_cublas"] for file in files) and not found["holds_cublas"],
        )

    def _read(self, wheel: File, patterns: list[str]) -> str:
        print(f"reading {wheel.name}", file=sys.stderr)
        files: list[dict[str, Any]] = []
        with open_zip(wheel.url) as archive, tempfile.TemporaryDirectory() as folder:
            names = archive.namelist()
            matches = ([name for name in names if fnmatchcase(name, pattern)] for pattern in patterns)
            for name in next(filter(None, matches), list[str]()):
                path = Path(folder) / "member"
                with archive.open(name) as source, path.open("wb") as copy:
                    shutil.copyfileobj(source, copy, 1 << 20)
                files.append(self._inspect(path, f"{wheel.name}/{name}"))
        return json.dumps({"files": files, "holds_cublas": any(re.search(r"cublas.*\.(so|dll)", n) for n in names)})

    def _inspect(self, path: Path, label: str) -> dict[str, Any]:
        done = subprocess.run([self.program, "inspect", "--json", path], capture_output=True, text=True, check=False)
        files: list[dict[str, Any]] = json.loads(done.stdout or "{}").get("files", [])
        if not files or files[0]["damaged"]:
            raise Failure(f"{label} is not a whole binary")
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            assembler = "" if files[0]["cuda"] else "".join(m.decode() for m in ASSEMBLER.findall(content)[:1])
            return files[0] | {"assembler": assembler, "names_cublas": bool(CUBLAS.search(content))}


def _targets(file: dict[str, Any]) -> set[str]:
    """Also the older GPUs that most kernels are built for, though the optional ones for newer GPUs are not."""
    counts = {image["arch"]: image["count"] for image in file["images"] if image["kind"] == "cubin"}
    plain = {f"sm_{arch}" for arch, count in counts.items() if arch.isdigit() and count * 2 > max(counts.values())}
    return plain | {target for target in file["built_for"] if target.rstrip("af") not in plain}


def targets_text(built_for: set[str]) -> str:
    """{"sm_80", "compute_80", "sm_90a"} as "8.0+PTX 9.0a"."""
    names = {target.partition("_")[2] for target in built_for}
    words = []
    for number, suffix in sorted((int(name.rstrip("af")), name.lstrip("0123456789")) for name in names):
        ptx = "+PTX" if f"compute_{number}{suffix}" in built_for else ""
        words.append(f"{number // 10}.{number % 10}{suffix}{ptx}")
    return " ".join(words)


def sample(groups: Sequence[Hashable], known: dict[int, T], read: Callable[[int], T]) -> tuple[list[T], set[int]]:
    """A value for each of a run of releases, and which of the values were inherited without reading.

    Of neighbours in one group the first and last are read. If they agree, those between inherit; if not, the run is
    halved. So the release that brings a change is always read. What is `known` is not read again.
    """
    values = dict(known)
    inherited: set[int] = set()

    def value(at: int) -> T:
        if at not in values:
            values[at] = read(at)
        return values[at]

    def fill(first: int, last: int) -> None:
        between = range(first + 1, last)
        if value(first) == value(last):
            inherited.update(between)
            values.update(dict.fromkeys(between, values[first]))
        elif between:
            middle = (first + last) // 2
            fill(first, middle)
            fill(middle, last)

    for _, members in groupby(range(len(groups)), groups.__getitem__):
        run = list(members)
        stops = sorted({run[0], run[-1], *known.keys() & run})
        for first, last in zip(stops, stops[1:] or stops, strict=False):
            fill(first, last)
    return [values[at] for at in range(len(groups))], inherited
