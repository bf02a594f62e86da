"""What really happens: the probe's result for each part, remembered so that judging again costs no probes."""

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path

from . import packages, probe
from .recipes import Manager
from .terminal import TIMED_OUT, WORK, Terminal

Truth = dict[str, str]  # part: how it failed, or "" if it worked

SOURCE = Path(probe.__file__).read_text()
SECONDS = {"cpu": 600, "gpu": 120}  # the first is for a busy machine


def works(truth: Truth) -> bool:
    return not any(truth.values())


def run_program(terminal: Terminal, parts: Sequence[str]) -> Truth:
    (terminal.folder / "main.py").write_text(SOURCE)
    truth: Truth = {}
    while waiting := [part for part in parts if part not in truth]:
        mode = "gpu" if terminal.base.gpu else "cpu"
        python = terminal.environment / "bin" / "python"
        result = terminal.run([python, "main.py", mode, *waiting], seconds=SECONDS[mode])
        if result.returncode == TIMED_OUT:
            raise TimeoutError(f"the probe of {waiting} did not end")
        for line in result.stdout.splitlines():
            if line.startswith(probe.MARK):
                _, part, failure = line.split(" ", 2)
                truth[part] = terminal.neutral(failure)
        if crashed := next((part for part in waiting if part not in truth), None):
            truth[crashed] = terminal.neutral(f"status {result.returncode}: {' '.join(result.stderr.split())[-300:]}")
    return truth


def run_probe(terminal: Terminal, more_parts: Sequence[str] = ()) -> Truth:
    first, *others = terminal.base.programs
    truth: Truth = {}
    for parts in [(*first, *more_parts), *others]:
        truth |= run_program(terminal, parts)
    return truth


def find(terminal: Terminal, history: Sequence[str], more_parts: Sequence[str] = ()) -> Truth:
    """Probes, unless the same `history` of this base has led to the same releases before."""
    base = terminal.base
    if base.manager is Manager.NONE:  # the result depends on the machine's GPU and variables too
        return run_probe(terminal, more_parts)
    releases = sorted(base.releases), sorted(packages.releases(terminal.environment))
    identity = (SOURCE, base.name, base.programs, releases, list(history), list(more_parts))
    path = WORK / "truth" / f"{hashlib.sha256(repr(identity).encode()).hexdigest()}.json"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        written = terminal.home / "tmp" / "truth.json"
        written.write_text(json.dumps(run_probe(terminal, more_parts)))
        os.replace(written, path)
    truth: Truth = json.loads(path.read_text())
    return truth


def keep_bytecode(terminal: Terminal) -> None:
    """Hands the bytecode that a probe left in an unmutated copy to the base, so that later copies start quickly."""
    for compiled in terminal.prefix.glob("lib/python3.*/**/__pycache__/*.pyc"):
        kept = terminal.base.folder / compiled.relative_to(terminal.copy)
        if not (kept.exists() and kept.samefile(compiled)):
            kept.parent.mkdir(exist_ok=True)
            kept.unlink(missing_ok=True)
            os.link(compiled, kept)
