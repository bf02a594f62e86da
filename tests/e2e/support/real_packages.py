"""Real packages for tests and benchmarks, installed by name into a cache outside the checkout.

Every function returns a folder that is complete, installing it first if need be. Several
processes may ask at once. The folders are shared: copy before changing anything in them.

    python real_packages.py NAME...    installs the named entries and prints their folders
"""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cudafit-dev"

# Name: Python version and requirements, installed with their dependencies into a venv.
ENVIRONMENTS: dict[str, tuple[str, list[str]]] = {
    "torch-1.7": ("3.8", ["torch==1.7.1", "torchvision==0.8.2"]),
    "torch-2.4": ("3.12", ["torch==2.4.1", "torchvision==0.19.1"]),
    "torch-newest": ("3.12", ["torch", "torchvision"]),
    "onnxruntime-gpu": ("3.12", ["onnxruntime-gpu[cuda,cudnn]==1.22.0"]),
    "tensorflow": ("3.12", ["tensorflow[and-cuda]==2.19.0"]),
    "many-frameworks": (
        "3.12",
        ["torch==2.11.0", "torchvision", "torchaudio==2.11.0", "jax[cuda13]", "cupy-cuda13x", "numba-cuda", "mpi4py"]
        + ["opencv-python-headless", "onnxruntime", "bitsandbytes"],
    ),
}

# Name: conda-forge specifications, and whether their dependencies come too.
CONDA_PREFIXES: dict[str, tuple[list[str], bool]] = {
    "torch-cpu": (["python=3.12", "pytorch=2.5.1=cpu_generic*"], True),
    "llama-cpu": (["python=3.12", "llama-cpp-python", "llama.cpp=*=cpu*"], True),
    "cudatoolkit-9.2": (["cudatoolkit=9.2"], False),
    "cuobjdump": (["cuda-cuobjdump=12.9.82"], False),  # 13.0 aborts on sm_30 code
    "nvcc": (["cuda-nvcc-impl=12.9"], True),  # uses the system's g++
}

WHEEL_PLATFORMS = {
    "windows": ["win_amd64"],
    "linux": ["linux_x86_64", "manylinux1_x86_64", "manylinux2010_x86_64", "manylinux2014_x86_64"]
    + [f"manylinux_2_{minor}_x86_64" for minor in range(12, 36)],
}


def _run(*command: str | Path) -> None:
    subprocess.run([str(word) for word in command], check=True, stdout=sys.stderr)


def _tool(name: str) -> str:
    folders = [str(CACHE / "tools" / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
    found = shutil.which(name, path=os.pathsep.join(folders))
    if found is None:
        raise FileNotFoundError(f"{name} is needed to install real packages")
    return found


def cached(name: str, recipe: object, install: Callable[[Path], None]) -> Path:
    """Calls `install(folder)` unless the folder was completed from the same recipe.

    Environments cannot be moved once made, so a stamp written last marks them complete.
    """
    folder = CACHE / "packages" / name
    stamp = folder.with_name(name + ".complete")
    digest = hashlib.sha256(repr(recipe).encode()).hexdigest()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(name + ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder.is_dir() and stamp.exists() and stamp.read_text() == digest):
            stamp.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            stamp.write_text(digest)
    return folder


def conda_prefix(name: str, specs: Sequence[str], *, deps: bool = True, platform: str = "linux-64") -> Path:
    """A conda prefix holding `specs` from conda-forge."""

    def install(folder: Path) -> None:
        options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
        options += ["--platform", platform] + ([] if deps else ["--no-deps"])
        _run(_tool("micromamba"), "create", "--prefix", folder, *options, *specs)

    return cached(name, (list(specs), deps, platform), install)


def python(version: str) -> Path:
    """A real interpreter, with pip."""
    return conda_prefix(f"python-{version}", [f"python={version}", "pip"]) / "bin" / "python"


def venv(name: str, python_version: str, requirements: Sequence[str], *, deps: bool = True) -> Path:
    """A venv holding `requirements`; its interpreter is bin/python."""

    def install(folder: Path) -> None:
        uv = [_tool("uv"), "--native-tls", "--quiet"]
        _run(*uv, "venv", "--python", python(python_version), folder)
        options = ["--python", str(folder / "bin" / "python")] + ([] if deps else ["--no-deps"])
        _run(*uv, "pip", "install", *options, *requirements)

    return cached(name, (python_version, list(requirements), deps), install)


def wheel(requirement: str, system: str = "linux", python_version: str = "3.12") -> Path:
    """The .whl file of one requirement, for "linux" or "windows"."""

    def install(folder: Path) -> None:
        options = ["--quiet", "--no-deps", "--no-cache-dir", "--only-binary=:all:"]
        options += [f"--python-version={python_version}", f"--dest={folder}"]
        options += [f"--platform={tag}" for tag in WHEEL_PLATFORMS[system]]
        _run(python("3.12"), "-m", "pip", "download", *options, requirement)

    name = f"wheel-{requirement.replace('==', '-')}-{system}-{python_version}"
    return next(cached(name, requirement, install).glob("*.whl"))


def unpacked_wheel(requirement: str, system: str = "linux", python_version: str = "3.12") -> Path:
    """The files of `wheel(...)`, laid out as in site-packages."""
    file = wheel(requirement, system, python_version)

    def install(folder: Path) -> None:
        with zipfile.ZipFile(file) as archive:
            archive.extractall(folder)

    return cached(f"unpacked-{file.stem}", file.name, install)


def get(name: str) -> Path:
    """The prefix of an entry of ENVIRONMENTS or CONDA_PREFIXES."""
    if name in ENVIRONMENTS:
        return venv(name, *ENVIRONMENTS[name])
    specs, deps = CONDA_PREFIXES[name]
    return conda_prefix(name, specs, deps=deps)


def site_packages(prefix: Path) -> Path:
    return next(path for path in prefix.glob("lib/python3.*/site-packages") if path.is_dir()).resolve()


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        print(get(argument))
