"""What an environment holds, read from its own records."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from support.real_packages import site_packages

LARGE = 150 << 20
# Code that runs only on a GPU. A probe without one can show that it is broken, but not that it works.
GPU_ONLY = re.compile(r"nvidia-.*|cuda-.*|libcu(?!rl).*|libnv.*|jax-cuda.*|jaxlib|triton")


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    requires: tuple[str, ...]  # as its metadata words them
    files: tuple[str, ...]  # from site-packages
    site: Path
    conda: str = ""  # its name there, if conda installed it

    @cached_property
    def modules(self) -> tuple[str, ...]:
        """What can be imported from it."""
        names = {re.split(r"[/.]", file)[0] for file in self.files if file.endswith((".py", ".so"))}
        return tuple(sorted(name for name in names if name.isidentifier() and name not in ("nvidia", "tests")))

    @cached_property
    def libraries(self) -> tuple[str, ...]:
        return tuple(file for file in self.files if is_library(file))

    @cached_property
    def large(self) -> bool:
        """Whether another release of it is a large download, or brings another torch."""
        pins_torch = any(re.match(r"torch\s*\(?==", line) for line in self.requires)
        return pins_torch or sum((self.site / file).lstat().st_size for file in self.present(self.libraries)) > LARGE

    @property
    def gpu_only(self) -> bool:
        return GPU_ONLY.fullmatch(self.name) is not None

    def present(self, files: Iterable[str]) -> list[str]:
        return [file for file in files if (self.site / file).is_file()]

    def dependencies(self) -> set[str]:
        """Those of extras count only if they are GPU code, as in `jax[cuda12]`."""
        named = ((normalised(re.split(r"[^\w.-]", line)[0]), line) for line in self.requires)
        return {name for name, line in named if "extra" not in line.partition(";")[2] or GPU_ONLY.fullmatch(name)}


def normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def is_library(file: str) -> bool:
    return re.search(r"\.so(\.\d+)*$", file) is not None


def _name_and_version(record: Path) -> tuple[str, str]:
    name, _, version = record.name.removesuffix(".dist-info").partition("-")
    return normalised(name), version


def _wheels(site: Path) -> Iterator[Package]:
    for record in sorted(site.glob("*.dist-info")):
        if (record / "RECORD").is_file():
            metadata = (record / "METADATA").read_text(errors="replace")
            requires = re.findall(r"^Requires-Dist: (.*)", metadata, re.MULTILINE)
            files = sorted(row[0] for row in csv.reader((record / "RECORD").read_text().splitlines()) if row)
            yield Package(*_name_and_version(record), tuple(requires), _without_bytecode(files), site)


def _conda_packages(prefix: Path, site: Path) -> Iterator[Package]:
    """Python's packages and CUDA's. People do not touch the rest."""
    inside = f"{site.relative_to(prefix)}/"
    for path in sorted(prefix.glob("conda-meta/*.json")):
        record = json.loads(path.read_text())
        files = [
            name.removeprefix(inside) if name.startswith(inside) else f"../../../{name}" for name in record["files"]
        ]
        folders = [Path(file).parent for file in files if re.fullmatch(r"[^/]+\.dist-info/METADATA", file)]
        name = _name_and_version(folders[0])[0] if folders else record["name"]  # PyPI's name may be another
        if folders or GPU_ONLY.fullmatch(name):
            requires = tuple(record["depends"])
            yield Package(name, record["version"], requires, _without_bytecode(files), site, record["name"])


def _without_bytecode(files: Iterable[str]) -> tuple[str, ...]:
    return tuple(file for file in files if not file.endswith(".pyc"))


def read(prefix: Path) -> dict[str, Package]:
    site = site_packages(prefix)
    found = _conda_packages(prefix.resolve(), site) if (prefix / "conda-meta").is_dir() else _wheels(site)
    return {package.name: package for package in found if package.files}


def releases(prefix: Path) -> set[tuple[str, str]]:
    """Every name and version on record. A name can have two."""
    found = {_name_and_version(record) for record in prefix.glob("lib/python3.*/site-packages/*.dist-info")}
    for record in prefix.glob("conda-meta/*.json"):
        name, version, _ = record.name.rsplit("-", 2)
        found.add((normalised(name), version))
    return found


def closure(packages: dict[str, Package], roots: Iterable[str]) -> dict[str, Package]:
    """The roots and all that they depend on."""
    reached: set[str] = set()
    waiting = list(roots)
    while waiting:
        name = waiting.pop()
        if name in packages and name not in reached:
            reached.add(name)
            waiting += packages[name].dependencies()
    return {name: package for name, package in packages.items() if name in reached}
