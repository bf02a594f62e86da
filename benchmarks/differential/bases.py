"""A base: an unmutated environment that trials make their copies from."""

import re
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from support import real_packages

from . import copies, packages, recipes
from .packages import Package
from .recipes import Manager, Recipe

# The parts that can run kernels, by the package that they need. Each framework gets a process of its own, as the
# libraries that one loads would hide what another lacks.
GPU_PROGRAMS = (
    {"torch": "torch", "triton": "triton", "torchvision": "torchvision", "torchaudio": "torchaudio"},
    {"jax": "jax"},
    {"cupy-cuda1[23]x": "cupy"},
    {"numba-cuda": "numba_cuda"},
)


@dataclass(frozen=True)
class Base:
    name: str
    folder: Path
    known_as: Path  # the path that its scripts hold
    manager: Manager
    roots: tuple[str, ...]  # the packages that were asked for
    programs: tuple[tuple[str, ...], ...]  # the probe's parts, by process
    gpu: bool = False
    date: str = ""
    library_path: bool = False

    def prefix_in(self, folder: Path) -> Path:
        return folder / ".venv" if self.manager is Manager.PROJECT else folder

    @cached_property
    def packages(self) -> dict[str, Package]:
        """Those that may be mutated. Of a given environment that is only what the probe stands on."""
        found = packages.read(self.prefix_in(self.folder))
        found.pop("pip", None)
        return packages.closure(found, self.roots) if self.manager is Manager.NONE else found

    @cached_property
    def releases(self) -> set[tuple[str, str]]:
        return packages.releases(self.prefix_in(self.folder))


def from_recipe(recipe: Recipe) -> Base:
    folder = recipes.install(recipe)
    roots = tuple(re.split(r"[^\w-]", requirement)[0] for requirement in recipe.requirements)
    return Base(
        recipe.name, folder, folder, recipe.manager, roots, (recipe.parts,), False, recipe.date, recipe.library_path
    )


def _duplicate(prefix: Path, folder: Path) -> None:
    copies.duplicate(prefix, folder)
    # Files that do not compile, such as templates, make this fail and do no harm.
    subprocess.run([folder / "bin/python", "-BIm", "compileall", "-qq", "-j0", real_packages.site_packages(folder)])


def from_interpreter(python: Path, *, gpu: bool) -> Base:
    """Copies the environment once, so that not even a link count of its own files changes."""
    answer = subprocess.run([python, "-BIc", "import sys; print(sys.prefix)"], check=True, stdout=subprocess.PIPE)
    prefix = Path(answer.stdout.decode().strip())
    if not ((prefix / "pyvenv.cfg").is_file() or (prefix / "conda-meta").is_dir()):
        raise SystemExit(f"{prefix} is neither a venv nor a conda environment")
    releases = sorted(packages.releases(prefix))
    folder = real_packages.cached("differential-given", (prefix, releases), lambda to: _duplicate(prefix, to))
    found = [
        {name: part for pattern, part in program.items() for name, _ in releases if re.fullmatch(pattern, name)}
        for program in GPU_PROGRAMS
    ]
    roots = tuple(name for program in found for name in program)
    if not roots:
        raise SystemExit(f"{prefix} holds none of torch, JAX, CuPy and numba-cuda")
    programs = tuple(tuple(program.values()) for program in found if program)
    return Base("given", folder, prefix, Manager.NONE, roots, programs, gpu)
