"""Follows cudafit's fixes as a user would, and sees what has become of the environment."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum

from support.real_packages import CACHE

from . import findings
from .findings import Cudafit, Finding
from .recipes import Manager
from .terminal import Terminal

ROUNDS = 3
OTHER_SOURCE = re.compile(
    r"://|--(extra-)?index|--default-index|--find-links|--torch-backend|\binstall\b.* -[if] |\bcudafit (install|setup)"
    r"|(conda|mamba)\b.*( -c | --channel[ =]| (?=[\w-]+::))(?!conda-forge\b)|\buv python install"
)
ROOT = re.compile(r"(^|[;&|] *)(sudo|apt|apt-get|dnf|yum|docker|mount)\b")
INSTALLER = re.compile(r"^/\S+/(uv|micromamba) ")
DOWNLOAD = re.compile(r"\b(pip|uv|conda|mamba|micromamba)\b.* (install|add|sync|lock|create|update|venv)\b")


class Stop(str, Enum):
    """Why no further fix was followed."""

    NOTHING_LEFT = "nothing-left"
    OUT_OF_ROUNDS = "out-of-rounds"
    REPEATED = "repeated"
    NO_COMMAND = "no-command"
    COMMAND_FAILED = "command-failed"
    OTHER_SOURCE = "needs-another-source"
    ROOT = "needs-root"
    NETWORK = "needs-network"
    SHARED_FILES = "names-shared-files"


NOT_SERVED = (Stop.OTHER_SOURCE, Stop.ROOT, Stop.NETWORK, Stop.SHARED_FILES)


@dataclass
class Repair:
    rounds: list[list[str]] = field(default_factory=list)  # the commands that were run
    stop: Stop = Stop.OUT_OF_ROUNDS
    detail: str = ""


def _commands(finding: Finding) -> list[str]:
    return list(finding["fixes"][0].get("commands", [])) if finding.get("fixes") else []


def _obstacle(terminal: Terminal, commands: list[str]) -> Stop | None:
    """A trial downloads only from the machine's registries, and changes only its own copy."""
    for command in commands:
        if ROOT.search(command):
            return Stop.ROOT
        if OTHER_SOURCE.search(command):
            return Stop.OTHER_SOURCE
        if terminal.base.manager is Manager.NONE and DOWNLOAD.search(command):
            return Stop.NETWORK
        paths = re.findall(r"(?<![\w.~}$/])/[\w.]\S*", terminal.neutral(INSTALLER.sub("", command)))
        only_reads = re.match(r"export |unset |\S*python[\d.]* -m venv |uv (venv|sync) ", command)
        if paths and not only_reads and not all(path.startswith("/dev/null") for path in paths):
            return Stop.SHARED_FILES
        if str(CACHE / "packages" / "differential-") in command:
            return Stop.SHARED_FILES
    return None


def by_commands(terminal: Terminal, wanted: Callable[[], list[Finding]]) -> Repair:
    """Types the first fix of the first error, or else of the first warning, and asks again."""
    repair = Repair()
    for _ in range(ROUNDS):
        found = wanted()
        if not found:
            return Repair(repair.rounds, Stop.NOTHING_LEFT)
        finding = (findings.errors(found) or found)[0]
        commands = _commands(finding)
        shown = [terminal.neutral(command) for command in commands]
        if not commands:
            return Repair(repair.rounds, Stop.NO_COMMAND, findings.key(finding))
        if stop := Stop.REPEATED if shown in repair.rounds else _obstacle(terminal, commands):
            return Repair(repair.rounds, stop, "; ".join(shown))
        repair.rounds.append(shown)
        if (result := terminal.type(commands)).returncode != 0:
            return Repair(repair.rounds, Stop.COMMAND_FAILED, terminal.neutral(result.stderr[-400:]))
    return repair if wanted() else Repair(repair.rounds, Stop.NOTHING_LEFT)


def by_cudafit(cudafit: Cudafit, terminal: Terminal, wanted: Callable[[], list[Finding]]) -> Repair:
    """Runs `cudafit fix --yes`, and then reads the profile as a new terminal would."""
    proposed = [command for finding in cudafit.check(terminal) for command in _commands(finding)]
    shown = [terminal.neutral(command) for command in proposed]
    if not any(map(_commands, wanted())):
        return Repair([], Stop.NO_COMMAND)
    # What needs root is only printed.
    if stop := _obstacle(terminal, [command for command in proposed if not ROOT.search(command)]):
        return Repair([], stop, "; ".join(shown))
    no_toolkits = ["--nvidia-mirror", str(terminal.home / "tmp")]
    result = terminal.run([*cudafit.command(terminal, "fix"), "--yes", *no_toolkits])
    terminal.type([f"[ ! -f ~/{name} ] || . ~/{name}" for name in (".profile", ".bash_profile", ".bashrc")])
    rounds = [["cudafit fix --yes", *shown]]
    if result.returncode not in (0, 1):
        return Repair(rounds, Stop.COMMAND_FAILED, terminal.neutral(result.stderr[-400:]))
    return Repair(rounds, Stop.OUT_OF_ROUNDS if wanted() else Stop.NOTHING_LEFT)
