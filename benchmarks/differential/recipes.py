"""The real environments that are mutated, and how each is installed."""

import os
import re
import subprocess
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from support import real_packages

PYTHON = "3.12"


class Manager(Enum):
    UV = "uv"
    PIP = "pip"
    PROJECT = "uv project"
    CONDA = "micromamba"
    NONE = "none"  # a given environment, into which nothing is installed


@dataclass(frozen=True)
class Recipe:
    name: str
    manager: Manager
    weight: int  # its share of the trials: the dearer its probe, the smaller
    date: str  # no later release is installed
    requirements: tuple[str, ...]
    parts: tuple[str, ...]  # of the probe
    constraints: tuple[str, ...] = ()
    library_path: bool = False  # whether its documentation says to put NVIDIA's wheels on LD_LIBRARY_PATH


# Those of torch 2.6.0 and of TensorFlow 2.19. Using them elsewhere saves gigabytes.
TORCH_LIBRARIES = (
    *("nvidia-cublas-cu12==12.4.5.8", "nvidia-cudnn-cu12==9.1.0.70", "nvidia-cuda-runtime-cu12==12.4.127"),
    *("nvidia-cuda-nvrtc-cu12==12.4.127", "nvidia-nvjitlink-cu12==12.4.127", "nvidia-cufft-cu12==11.2.1.3"),
    *("nvidia-curand-cu12==10.3.5.147", "nvidia-cusolver-cu12==11.6.1.9", "nvidia-cusparse-cu12==12.3.1.170"),
)
TENSORFLOW_LIBRARIES = (
    *("nvidia-cublas-cu12==12.5.3.2", "nvidia-cudnn-cu12==9.3.0.75", "nvidia-cuda-runtime-cu12==12.5.82"),
    *("nvidia-cuda-cupti-cu12==12.5.82", "nvidia-nvjitlink-cu12==12.5.82", "nvidia-cufft-cu12==11.2.3.61"),
    *("nvidia-cusolver-cu12==11.6.3.83", "nvidia-cusparse-cu12==12.5.1.3", "nvidia-nccl-cu12==2.23.4"),
)

RECIPES = (
    Recipe(
        "transformers",
        Manager.UV,
        weight=12,
        date="2025-05-10",
        requirements=("torch==2.6.0", "transformers", "accelerate", "bitsandbytes", "xformers==0.0.29.post2"),
        parts=("torch", "triton", "transformers", "bitsandbytes", "xformers"),
    ),
    Recipe(
        "vllm",
        Manager.UV,
        weight=4,
        date="2025-05-10",
        requirements=("vllm==0.8.5.post1",),
        parts=("torch", "triton", "torchvision", "torchaudio", "xformers", "vllm"),
    ),
    Recipe(
        "jax",
        Manager.UV,
        weight=15,
        date="2025-01-10",
        requirements=("jax[cuda12]==0.4.38", "flax", "optax"),
        parts=("jax", "flax", "optax"),
        constraints=TENSORFLOW_LIBRARIES,
    ),
    Recipe(
        "tensorflow",
        Manager.UV,
        weight=8,
        date="2025-05-10",
        requirements=("tensorflow[and-cuda]==2.19.0", "keras"),
        parts=("tensorflow", "keras"),
    ),
    Recipe(
        "onnxruntime",
        Manager.UV,
        weight=15,
        date="2025-06-01",
        requirements=("onnxruntime-gpu==1.22.0", "cupy-cuda12x", "numba", "opencv-python-headless", *TORCH_LIBRARIES),
        parts=("onnxruntime", "cupy", "numba", "cv2"),
        library_path=True,
    ),
    Recipe(
        "whisper",
        Manager.UV,
        weight=14,
        date="2025-05-10",
        requirements=("faster-whisper", "ctranslate2", "nvidia-cublas-cu12", "nvidia-cudnn-cu12"),
        parts=("ctranslate2", "faster_whisper"),
        constraints=TORCH_LIBRARIES,
        library_path=True,
    ),
    Recipe(
        "conda",
        Manager.CONDA,
        weight=10,
        date="2025-06-01",
        requirements=("cupy=13.6.0", "numba=0.61.2", "numpy=2.2.6", "scipy=1.15.2", "cuda-version=12.9", "pip"),
        parts=("cupy", "numba", "scipy"),
    ),
    Recipe(
        "project",
        Manager.PROJECT,
        weight=10,
        date="2025-05-10",
        requirements=("torch>=2.4", "torchvision", "opencv-python-headless", "pandas"),
        parts=("torch", "torchvision", "cv2", "pandas"),
        constraints=("torch==2.6.0",),
    ),
    Recipe(
        "numba",
        Manager.PIP,
        weight=12,
        date="2025-10-15",
        requirements=("numba-cuda[cu12]", "numba", "scipy"),
        parts=("numba", "numba_cuda", "scipy"),
    ),
)


def tool(name: str) -> str:
    return real_packages._tool(name)


def _uv(*words: str | Path, folder: Path | None = None) -> None:
    variables = {**os.environ, "UV_LINK_MODE": "hardlink", "UV_NATIVE_TLS": "1"}
    subprocess.run([tool("uv"), "--quiet", *map(str, words)], check=True, cwd=folder, env=variables)


def _install_venv(recipe: Recipe, folder: Path) -> None:
    interpreter = real_packages.python(PYTHON)
    if recipe.manager is Manager.PIP:
        subprocess.run([interpreter, "-m", "venv", folder], check=True)
    else:
        _uv("venv", "--python", interpreter, folder)
    constraints = folder / "constraints.txt"
    constraints.write_text("".join(f"{line}\n" for line in recipe.constraints))
    options = ["--exclude-newer", recipe.date, "--constraint", str(constraints)]
    _uv("pip", "install", "--python", folder / "bin" / "python", *options, *recipe.requirements)
    constraints.unlink()
    if recipe.manager is Manager.PIP:  # uv is only the quicker way to the same files
        for installer in real_packages.site_packages(folder).glob("*.dist-info/INSTALLER"):
            installer.unlink()
            installer.write_text("pip\n")


def _install_project(recipe: Recipe, folder: Path) -> None:
    folder.mkdir()
    listed = "".join(f'    "{requirement}",\n' for requirement in recipe.requirements)
    (folder / "pyproject.toml").write_text(
        f'[project]\nname = "demo"\nversion = "0.1.0"\nrequires-python = "=={PYTHON}.*"\n'
        f"# What the training script imports.\ndependencies = [\n{listed}]\n\n"
        "[tool.uv]\nenvironments = [\"sys_platform == 'linux'\"]\n"
    )
    options = ["--python", str(real_packages.python(PYTHON)), "--exclude-newer", recipe.date]
    _uv("sync", *options, *(f"--upgrade-package={pin}" for pin in recipe.constraints), folder=folder)
    # The date stays in the lock file otherwise, and the next command without it would lock afresh.
    lock = folder / "uv.lock"
    lock.write_text(re.sub(r"\[options\]\n(.+\n)+\n", "", lock.read_text()))


def install(recipe: Recipe) -> Path:
    """The folder of the environment, or of the project around it."""
    name = f"differential-{recipe.name}"
    if recipe.manager is Manager.CONDA:
        return real_packages.conda_prefix(name, [f"python={PYTHON}", *recipe.requirements])
    installer = _install_project if recipe.manager is Manager.PROJECT else _install_venv
    identity = (recipe.manager.value, recipe.date, recipe.requirements, recipe.constraints)
    return real_packages.cached(name, identity, lambda folder: installer(recipe, folder))
