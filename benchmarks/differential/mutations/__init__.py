"""The kinds of mutation: how often each is drawn, and which finding ids count as its cause."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

from .. import packages
from ..bases import Base
from ..recipes import Manager
from ..terminal import Terminal
from . import files, installs, surroundings
from .common import Mutation, names_of

MISSING = {"python-package-missing", "library-missing", "build-prerequisite-missing", "cpu-only-build"}
# With a library gone, another copy may be loaded in its place.
OTHER_LIBRARY = {"library-shadowed", "library-too-old", "cudnn-version-mismatch"}
REMOVED = MISSING | OTHER_LIBRARY | {"python-package-conflict", "package-damaged"}
MOVED = REMOVED | {"companion-version-mismatch", "extension-abi-mismatch", "numpy-abi-mismatch", "packages-conflict"}
OVERLAID = MISSING | OTHER_LIBRARY | {"packages-conflict", "package-damaged"}
DELETED = MISSING | OTHER_LIBRARY | {"package-damaged"}
CHANGED = {"package-damaged", "library-corrupt", "library-too-old"}
VARIABLE = {
    *("variable-invalid", "devices-hidden", "environment-broken", "build-prerequisite-missing"),
    *("library-missing", "library-needs-preload", "host-compiler-missing"),
}


@dataclass(frozen=True)
class Kind:
    name: str
    apply: Callable[[Terminal, Random], Mutation]
    causes: set[str]
    weight: int  # in the real environments
    given_weight: int  # in a given environment, where nothing can be downloaded

    def weight_in(self, base: Base) -> int:
        return self.given_weight if base.manager is Manager.NONE else self.weight


KINDS = (
    Kind("remove", installs.remove, REMOVED, 17, 20),
    Kind("lower", installs.lower, MOVED, 17, 0),
    Kind("raise", installs.upgrade, MOVED, 17, 0),
    Kind("add", installs.add, MOVED, 6, 0),
    Kind("flavour", installs.flavour, OVERLAID, 7, 0),
    Kind("delete-folder", files.delete_folder, DELETED, 5, 8),
    Kind("delete-files", files.delete_files, DELETED, 5, 10),
    Kind("truncate", files.truncate, CHANGED, 3, 6),
    Kind("overwrite", files.overwrite, CHANGED | OTHER_LIBRARY | {"extension-abi-mismatch"}, 2, 6),
    Kind("interrupt", files.interrupt, DELETED, 4, 5),
    Kind("interpreter", files.lose_interpreter, {"environment-broken"}, 1, 1),
    Kind("compiler", files.hide_compiler, {"build-prerequisite-missing", "host-compiler-missing"}, 0, 2),
    Kind("shadow", surroundings.shadow, {"package-shadowed"}, 7, 8),
    Kind("variable", surroundings.set_variable, VARIABLE, 9, 30),
    Kind("limit", surroundings.limit_memory, {"process-limit-too-low"}, 0, 4),
)


def apply_one(terminal: Terminal, random: Random) -> tuple[Kind, Mutation]:
    """Draws a mutation and carries it out. It answers for every package that the installer changed along the way."""
    base = terminal.base
    kind = random.choices(KINDS, [kind.weight_in(base) for kind in KINDS])[0]
    mutation = kind.apply(terminal, random)
    changed = sorted({name for name, _ in base.releases ^ packages.releases(terminal.prefix) if name[0] != "~"})
    names = list(mutation.names)
    for name in changed:
        names += names_of(base.packages[name]) if name in base.packages else [name]
    needs_gpu = mutation.needs_gpu or any(packages.GPU_ONLY.fullmatch(name) for name in changed)
    return kind, replace(mutation, names=tuple(dict.fromkeys(names)), needs_gpu=needs_gpu)
