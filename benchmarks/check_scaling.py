"""Times `cudafit check` on many faulty environments: from snapshots, and with --all from the disk.

python benchmarks/check_scaling.py [CUDAFIT] [--beside OTHER] [--sizes 50 100 200 500]

Exits with 1 if CUDAFIT takes 3 s of CPU or more for 500 environments or fewer.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

LIMIT_SECONDS = 3
LIMIT_SIZE = 500

# Each release of torch with its torchvision and the CUDA of one of its builds.
RELEASES = [
    ("1.13.1", "0.14.1", "11.7"),
    ("2.0.1", "0.15.2", "11.8"),
    ("2.1.2", "0.16.2", "12.1"),
    ("2.2.2", "0.17.2", "12.1"),
    ("2.3.1", "0.18.1", "11.8"),
    ("2.4.1", "0.19.1", "12.4"),
    ("2.5.1", "0.20.1", "12.4"),
    ("2.6.0", "0.21.0", "12.6"),
    ("2.7.1", "0.22.1", "12.8"),
    ("2.8.0", "0.23.0", "12.9"),
    ("2.9.1", "0.24.1", "13.0"),
]
TARGETS = ["sm_70", "sm_75", "sm_80", "sm_86", "sm_90"]


def build(name: str, version: str, cuda: str, **facts: Any) -> dict[str, Any]:
    label = f"{version}+cu{cuda.replace('.', '')}"
    return {"name": name, "version": label, "gpu_build": True, "cuda": cuda, "targets": TARGETS} | facts


def alike(_: random.Random) -> tuple[str, list[dict[str, Any]]]:
    """The same two faults everywhere: another torch's torchvision, and NumPy 2."""
    vision = build("torchvision", "0.16.2", "12.1", requirements=["torch==2.1.2"])
    return "3.11.9", [build("torch", "2.2.2", "12.1"), vision, {"name": "numpy", "version": "2.1.3"}]


def varied(draw: random.Random) -> tuple[str, list[dict[str, Any]]]:
    """A drawn Python, release and fault, among other packages."""
    release, vision, cuda = draw.choice(RELEASES)
    fault = draw.choice(["companion", "cpu", "code", "pin"])
    torch = build("torch", release, cuda)
    packages = [torch, {"name": "numpy", "version": draw.choice(["1.24.4", "1.26.4", "2.0.2", "2.1.3"])}]
    if fault == "companion":
        release, vision, cuda = draw.choice([row for row in RELEASES if row[0] != release])
    elif fault == "cpu":
        packages[0] = {"name": "torch", "version": f"{release}+cpu", "gpu_build": False}
    else:
        torch["targets"] = ["sm_60", "sm_70"]
    if fault == "pin":
        packages.append({"name": "vllm", "version": "0.8.5", "requirements": [f"torch=={release}"]})
    packages.append(build("torchvision", vision, cuda, requirements=[f"torch=={release}", "numpy"]))
    packages += [{"name": f"extra-{number}", "version": "1.0"} for number in range(draw.randrange(10))]
    return f"3.{draw.randint(9, 12)}.{draw.randrange(10)}", packages


def snapshot(kind: str, size: int) -> dict[str, Any]:
    draw = random.Random(size)
    environments = []
    for number in range(size):
        python, packages = {"alike": alike, "varied": varied}[kind](draw)
        prefix = f"/home/user/envs/{number}"
        environments.append(
            {
                "prefix": prefix,
                "interpreter": f"{prefix}/bin/python",
                "kind": "venv",
                "version": python,
                "packages_complete": True,
                "packages": packages,
            }
        )
    return {
        "snapshot_format": 1,
        "complete": True,
        "system": {"os": "linux", "architecture": "x86_64", "glibc": "2.35"},
        "gpus": [{"name": "NVIDIA GeForce RTX 3090", "capability": "8.6"}],
        "driver": {"state": "working", "version": "570.133.20", "cuda": "12.8"},
        "environments": environments,
    }


def write_environments(folder: Path, size: int) -> None:
    """The varied ones as virtual environments, with the text files that say what is installed."""
    for number, environment in enumerate(snapshot("varied", size)["environments"]):
        python = environment["version"]
        site = f"lib/python{python.rsplit('.', 1)[0]}/site-packages"
        files = {
            "pyvenv.cfg": f"home = /nowhere\nversion = {python}\n",
            "bin/python": "",
            f"{site}/pip/__init__.py": "",
        }
        for package in environment["packages"]:
            name, version = package["name"], package["version"]
            lines = [f"Name: {name}", f"Version: {version}"]
            lines += [f"Requires-Dist: {line}" for line in package.get("requirements", [])]
            files[f"{site}/{name.replace('-', '_')}-{version}.dist-info/METADATA"] = "\n".join(lines) + "\n"
            if name == "torch":
                files[f"{site}/torch/version.py"] = f"__version__ = {version!r}\ncuda = {package.get('cuda')!r}\n"
        for name, text in files.items():
            path = folder / str(number) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)


def prepare(kind: str, size: int, home: Path) -> list[str]:
    """Returns the options of `check`."""
    if kind == "disk":
        write_environments(home / ".virtualenvs", size)
        return ["--all", "--gpu", "8.6", "--driver", "570.133.20"]
    (home / "snapshot.json").write_text(json.dumps(snapshot(kind, size)))
    return ["--from", str(home / "snapshot.json")]


def cpu_seconds(program: str, options: list[str], home: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        [program, "check", *options], env={"HOME": home, "PATH": os.defpath}, stdout=subprocess.DEVNULL, check=False
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != 1:
        raise SystemExit(f"{program} exited with {done.returncode}, though there are errors to find")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", nargs="?", default=str(Path(__file__).resolve().parents[1] / "build/cudafit"))
    parser.add_argument("--beside", help="another cudafit, timed on the same environments")
    parser.add_argument("--sizes", type=int, nargs="+", default=[50, 100, 200, LIMIT_SIZE])
    options = parser.parse_args()
    missed = False
    for kind in ("alike", "varied", "disk"):
        for size in options.sizes:
            with tempfile.TemporaryDirectory() as home:
                arguments = prepare(kind, size, Path(home))
                seconds = cpu_seconds(options.program, arguments, home)
                other = f"  beside {cpu_seconds(options.beside, arguments, home):6.2f} s" if options.beside else ""
            missed |= size <= LIMIT_SIZE and seconds >= LIMIT_SECONDS
            print(f"{size:4} {kind:6} {seconds:6.2f} s  {1000 * seconds / size:5.1f} ms each{other}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
