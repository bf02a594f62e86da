"""Mutations made with an installer."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from random import Random

from .. import copies
from ..packages import Package
from ..recipes import Manager
from ..terminal import Terminal
from .common import Impossible, Mutation, names_of, pick_package

# A release is chosen as the newest on a drawn day, so a seed means the same whatever is published later.
LAST_DAY = date(2026, 10, 1)
LOWER_BY_DAYS = 720
# Large packages move to the releases of these days alone, and torch only to the releases that they have.
LARGE_LOWER, LARGE_RAISE = date(2024, 9, 20), date(2026, 4, 1)
FEW_TORCHES = "torch>=2.4.1,<=2.11.0,!=2.5.*,!=2.7.*,!=2.8.*,!=2.9.*,!=2.10.*"

# Packages that install the same files.
FLAVOURS = (
    ("onnxruntime", "onnxruntime-gpu"),
    ("opencv-python", "opencv-python-headless", "opencv-contrib-python-headless"),
    ("tensorflow", "tensorflow-cpu"),
    ("cupy", "cupy-cuda11x", "cupy-cuda12x"),
    ("nvidia-cuda-runtime-cu11", "nvidia-cuda-runtime-cu12"),
    ("nvidia-cuda-nvrtc-cu11", "nvidia-cuda-nvrtc-cu12"),
    ("nvidia-cuda-nvcc-cu11", "nvidia-cuda-nvcc-cu12"),
)
# What people add to such environments, with its module. Each has its own wishes about NumPy or protobuf.
ADDITIONS = {
    **{"opencv-python-headless": "cv2", "pandas": "pandas", "scipy": "scipy.linalg", "scikit-learn": "sklearn"},
    **{"matplotlib": "matplotlib", "onnx": "onnx", "tensorboardx": "tensorboardX", "h5py": "h5py", "numba": "numba"},
    **{"wandb": "wandb", "tokenizers": "tokenizers", "gensim": "gensim"},
}


def _must(terminal: Terminal, words: Sequence[str]) -> str:
    result = terminal.run(words)
    if result.returncode == 0:
        return result.stdout
    if re.search(r"No solution found|no usable wheels|doesn't have a source distribution or wheel", result.stderr):
        raise Impossible
    raise RuntimeError(f"{' '.join(words)}: {result.stderr[-600:]}")


def _day_between(random: Random, first: date, last: date) -> date:
    return first + timedelta(random.randrange((last - first).days))


def _file_holding(terminal: Terminal, line: str) -> str:
    path = terminal.home / "tmp" / "requirements.txt"
    path.write_text(f"{line}\n")
    return str(path)


def _release(terminal: Terminal, requirement: str, day: date) -> str:
    """NAME==VERSION for the newest wheel that met `requirement` on `day`."""
    options = ["--no-deps", "--no-header", "--no-annotate", "--only-binary=:all:", f"--exclude-newer={day}"]
    return _must(terminal, ["uv", "pip", "compile", *options, _file_holding(terminal, requirement)]).strip()


def _install(terminal: Terminal, pin: str, day: date, *, dependencies: bool) -> str:
    """Installs as uv and pip both do: without regard to what the other installed packages require."""
    day = max(day, date.fromisoformat(terminal.base.date))
    options = ["--only-binary=:all:", f"--exclude-newer={day}", f"--constraint={_file_holding(terminal, FEW_TORCHES)}"]
    words = ["install", *([] if dependencies else ["--no-deps"]), pin]
    _must(terminal, ["uv", "pip", *words, *options])
    return " ".join(["pip", *words])


def _uninstall(terminal: Terminal, package: Package) -> str:
    if terminal.base.manager is Manager.NONE:
        for file in package.files:
            copies.remove(terminal.site / file)
        folders = {terminal.site / folder for file in package.files for folder in _folders_of(file)}
        for folder in sorted(folders, reverse=True):
            if folder.is_dir() and {entry.name for entry in folder.iterdir()} <= {"__pycache__"}:
                copies.remove(folder)
    elif package.conda:
        _must(terminal, ["micromamba", "remove", "--force", "--prefix", str(terminal.prefix), package.conda])
        return f"micromamba remove --force {package.conda}"
    else:
        _must(terminal, ["uv", "pip", "uninstall", package.name])
    return f"pip uninstall {package.name}"


def _folders_of(file: str) -> list[str]:
    parts = [] if file.startswith("..") else file.split("/")
    return ["/".join(parts[:count]) for count in range(1, len(parts))]


def remove(terminal: Terminal, random: Random) -> Mutation:
    """Whoever uninstalls a framework that nothing requires no longer means to use it, so that is not drawn."""
    base = terminal.base
    required = {name for package in base.packages.values() for name in package.dependencies()}
    required.update(base.roots if base.manager is Manager.PROJECT else ())
    package = pick_package(base, random, lambda each: each.name in required or each.gpu_only)
    return Mutation(_uninstall(terminal, package), names_of(package))


def _move(terminal: Terminal, random: Random, operator: str) -> Mutation:
    # Most of conda's packages with GPU code have no wheel of the same name.
    package = pick_package(terminal.base, random, lambda p: 0 if p.conda and p.gpu_only else 0.3 if p.large else 1)
    made = date.fromisoformat(terminal.base.date)
    if operator == "<":
        day = LARGE_LOWER if package.large else _day_between(random, made - timedelta(LOWER_BY_DAYS), made)
    else:
        day = LARGE_RAISE if package.large else _day_between(random, made, LAST_DAY)
    pin = _release(terminal, f"{package.name}{operator}{package.version}", day)
    command = _install(terminal, pin, day, dependencies=random.random() < 0.7)
    return Mutation(f"{command} (was {package.version})", names_of(package))


def lower(terminal: Terminal, random: Random) -> Mutation:
    return _move(terminal, random, "<")


def upgrade(terminal: Terminal, random: Random) -> Mutation:
    return _move(terminal, random, ">")


def add(terminal: Terminal, random: Random) -> Mutation:
    name = random.choice([name for name in ADDITIONS if name not in terminal.base.packages])
    day = _day_between(random, date.fromisoformat(terminal.base.date) - timedelta(LOWER_BY_DAYS), LAST_DAY)
    command = _install(terminal, _release(terminal, name, day), day, dependencies=True)
    return Mutation(command, (name,), parts=(ADDITIONS[name],))


def flavour(terminal: Terminal, random: Random) -> Mutation:
    families = {name: family for family in FLAVOURS for name in family}
    package = pick_package(terminal.base, random, lambda candidate: candidate.name in families)
    if package.gpu_only and random.random() < 0.75:  # as seldom as NVIDIA's libraries are touched otherwise
        raise Impossible
    other = random.choice([name for name in families[package.name] if name != package.name])
    day = date.fromisoformat(terminal.base.date)
    command = _install(terminal, _release(terminal, other, day), day, dependencies=True)
    if random.random() < 0.5:
        gone = other if package.conda else random.choice([other, other, package.name])
        _must(terminal, ["uv", "pip", "uninstall", gone])
        command += f"; pip uninstall {gone}"
    needs_gpu = package.gpu_only or other.startswith("cupy")
    parts = ("onnxruntime_gpu",) if other == "onnxruntime-gpu" else ()
    return Mutation(f"{command} (over {package.name})", (other, *names_of(package)), needs_gpu, parts)
