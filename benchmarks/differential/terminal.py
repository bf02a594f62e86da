"""The terminal of an imagined user, with a private copy of a base activated and an empty home folder."""

import fcntl
import itertools
import os
import re
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from support.real_packages import CACHE, python, site_packages

from . import copies, recipes
from .bases import Base
from .recipes import Manager

WORK = CACHE / "differential"
# How this machine reaches its registries.
INHERITED = ("PIP_", "UV_", "CONDA_SSL", "MAMBA_SSL", "SSL_", "REQUESTS_", "CURL_", "HTTP_P", "HTTPS_P", "NO_PROXY")
# A GPU machine may need any variable to find its driver and toolkit. These would lead out of the copy.
NOT_INHERITED_WITH_GPU = re.compile(r"PYTHON.*|.*CACHE.*|XDG_.*|CONDA_.*|VIRTUAL_ENV.*|BASH_ENV")
# So that trials can share the cores and the GPU.
FRUGAL = {"OPENBLAS_NUM_THREADS": "1", "TORCHINDUCTOR_COMPILE_THREADS": "1", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
TIMED_OUT = 124


class Terminal:
    def __init__(self, base: Base, root: Path) -> None:
        self.base, self.root = base, root
        self.copy = root / "env"
        self.prefix = base.prefix_in(self.copy)
        self.home = root / "home"
        copies.mirror(base.folder, self.copy, base.known_as)
        for entry in root.iterdir():
            if entry != self.copy:
                copies.remove(entry)
        for name in ("work", "tmp", "tools"):
            (self.home / name).mkdir(parents=True)
        self.site = site_packages(self.prefix)
        self.folder = self.copy if base.manager is Manager.PROJECT else self.home / "work"
        self.address_space = "unlimited"  # ulimit -v
        self.variables = self._variables()

    def _variables(self) -> dict[str, str]:
        base = self.base
        variables = {
            name: value.replace(str(base.known_as), str(self.copy))
            for name, value in os.environ.items()
            if (not NOT_INHERITED_WITH_GPU.fullmatch(name) if base.gpu else name.upper().startswith(INHERITED))
        }
        system = os.environ["PATH"].split(":") if base.gpu else ["/usr/bin", "/bin"]
        system = [folder for folder in system if not Path(folder).is_relative_to(base.known_as)]
        variables |= FRUGAL | {
            "HOME": str(self.home),
            "TMPDIR": str(self.home / "tmp"),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "PATH": ":".join([str(self.prefix / "bin"), str(self.home / "tools"), *system]),
            "CONDA_PREFIX" if (self.prefix / "conda-meta").is_dir() else "VIRTUAL_ENV": str(self.prefix),
        }
        if base.library_path:
            variables["LD_LIBRARY_PATH"] = ":".join(sorted(map(str, self.site.glob("nvidia/*/lib"))))
        if base.manager is Manager.NONE:  # the standard library is still the machine's own
            return variables | {"PYTHONDONTWRITEBYTECODE": "1", "PIP_NO_INDEX": "1", "UV_OFFLINE": "1"}
        return self._installers() | variables

    def _installers(self) -> dict[str, str]:
        """Puts the installers on PATH, and lets them keep the real user's settings and caches."""
        for name in ["uv"] + (["micromamba"] if self.base.manager is Manager.CONDA else []):
            (self.home / "tools" / name).symlink_to(recipes.tool(name))
        (self.home / "tools" / f"python{recipes.PYTHON}").symlink_to(python(recipes.PYTHON))  # to make a new venv with
        for name in (".condarc", ".mambarc"):
            if (Path.home() / name).is_file():
                (self.home / name).write_bytes((Path.home() / name).read_bytes())
        mamba = Path(os.environ.get("MAMBA_ROOT_PREFIX", Path.home() / ".local/share/mamba"))
        return {
            "XDG_CONFIG_HOME": os.environ.get("XDG_CONFIG_HOME", str(Path.home() / ".config")),
            "UV_CACHE_DIR": str(CACHE.parent / "uv"),
            "UV_LINK_MODE": "hardlink",
            "UV_NATIVE_TLS": "1",
            "UV_PYTHON_DOWNLOADS": "never",
            "PIP_CACHE_DIR": str(CACHE.parent / "pip"),
            "PIP_NO_COMPILE": "0",  # pip reads this backwards: it turns byte-compiling off
            "PIP_REQUIRE_VIRTUALENV": "0" if self.base.manager is Manager.CONDA else "1",
            "CONDA_PKGS_DIRS": str(mamba / "pkgs"),
            "CONDA_CHANNELS": "conda-forge",
            "MAMBA_ALWAYS_YES": "true",
        }

    @property
    def environment(self) -> Path:
        """The active one, which a fix may have changed."""
        return Path(self.variables.get("VIRTUAL_ENV") or self.variables.get("CONDA_PREFIX") or self.prefix)

    def run(self, words: Sequence[str | Path], *, seconds: float = 900) -> subprocess.CompletedProcess[str]:
        """Runs one program, and answers yes to its questions."""
        command = ["/bin/sh", "-c", f'ulimit -c 0; ulimit -Sv {self.address_space}; exec "$@"', "-", *map(str, words)]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=self.folder, env=self.variables, start_new_session=True
        ) as process:
            try:
                output, errors = process.communicate(b"y\n" * 50, seconds)
                status = process.returncode
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                output, errors = process.communicate()
                status = TIMED_OUT
        texts = (stream.decode(errors="replace") for stream in (output, errors))
        return subprocess.CompletedProcess(command, status, *texts)

    def type(self, lines: Sequence[str]) -> subprocess.CompletedProcess[str]:
        """Runs lines of bash until one fails. What they do to the variables, folder and limit stays in force."""
        state = self.home / "tmp" / "state"
        keep = f"trap '{{ ulimit -Sv; /usr/bin/env -0; }} >\"{state}\"' EXIT"
        result = self.run(["/bin/bash", "-c", "\n".join([keep, *(f"{{ {line}\n}} || exit" for line in lines)])])
        if state.exists():
            self.address_space, _, listed = state.read_text().partition("\n")
            self.variables = dict(entry.split("=", 1) for entry in listed.split("\0") if entry)
            self.folder = Path(self.variables["PWD"])
            state.unlink()
        return result

    def neutral(self, text: str) -> str:
        """`text` without the path of this copy, which differs between runs."""
        return text.replace(str(self.root), "$ROOT")


@contextmanager
def opened(base: Base) -> Iterator[Terminal]:
    """A fresh terminal, on the first copy of `base` that no other trial is using."""
    WORK.mkdir(parents=True, exist_ok=True)
    for number in itertools.count():
        root = WORK / f"{base.name}.{number}"
        with (WORK / f"{root.name}.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield Terminal(base, root)
            return
