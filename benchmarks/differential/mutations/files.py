"""Mutations of an environment's files."""

import os
from random import Random

from .. import copies
from ..packages import Package, is_library
from ..terminal import Terminal
from .common import Impossible, Mutation, names_of, pick_package

COMPILER = ("cc", "gcc", "g++", "c++", "clang", "clang++")


def _damaged(package: Package, description: str, files: list[str]) -> Mutation:
    """A library or a file for CUDA that the probe did not miss may still be missed by a kernel."""
    for_gpu = package.gpu_only or any(word in file.lower() for file in files for word in ("cuda", "gpu", "cupy"))
    libraries = [os.path.basename(file) for file in files if is_library(file)]
    return Mutation(description, (*names_of(package), *libraries), for_gpu)


def _code(package: Package) -> list[str]:
    return package.present(file for file in package.files if file.endswith(".py") or is_library(file))


def _pick_library(terminal: Terminal, random: Random) -> tuple[Package, str]:
    """The larger a file, the likelier a full disk or a clean-up hits it."""
    package = pick_package(terminal.base, random, lambda candidate: bool(candidate.libraries))
    files = [file for file in package.present(package.libraries) if not (package.site / file).is_symlink()]
    if not files:
        raise Impossible
    return package, random.choices(files, [(package.site / file).stat().st_size + 1 for file in files])[0]


def _top_folder(terminal: Terminal, random: Random) -> tuple[Package, str]:
    package = pick_package(terminal.base, random)
    depth = 2 if package.name.startswith(("nvidia-", "cuda-")) else 1  # these share their top folder
    paths = [file.split("/") for file in _code(package) if not file.startswith("..")]
    folders = ["/".join(path[:depth]) for path in paths if len(path) > depth]
    if not folders:
        raise Impossible
    return package, random.choice(folders)


def delete_folder(terminal: Terminal, random: Random) -> Mutation:
    package, folder = _top_folder(terminal, random)
    copies.remove(terminal.site / folder)
    return _damaged(package, f"rm -r {folder}", [folder])


def delete_files(terminal: Terminal, random: Random) -> Mutation:
    """One library, as a virus scanner takes it, or the files that an interrupted copy did not reach."""
    if random.random() < 0.5:
        package, library = _pick_library(terminal, random)
        files, description = [library], f"rm {library}"
    else:
        package = pick_package(terminal.base, random, lambda candidate: bool(candidate.modules))
        code = _code(package)
        files = code[random.randrange(len(code)) :]
        description = f"rm the last {len(files)} of {len(code)} code files of {package.name}, from {files[0]}"
    for file in files:
        (terminal.site / file).unlink()
    return _damaged(package, description, files)


def truncate(terminal: Terminal, random: Random) -> Mutation:
    package, file = _pick_library(terminal, random)
    with (terminal.site / file).open("rb") as library:
        start = library.read(int(min(os.fstat(library.fileno()).st_size, 64 << 20) * random.choice([0, 0.1, 0.5, 0.9])))
    copies.replace_bytes(terminal.site / file, start)
    return _damaged(package, f"truncate --size {len(start)} {file}", [file])


def overwrite(terminal: Terminal, random: Random) -> Mutation:
    """A sound library that lacks the symbols, as after `cp` or `ln -sf` from a forum's advice."""
    package, file = _pick_library(terminal, random)
    donor, other = _pick_library(terminal, random)
    if file == other:
        raise Impossible
    (terminal.site / file).unlink()
    os.link(donor.site / other, terminal.site / file)
    return _damaged(package, f"cp {other} {file}", [file])


def interrupt(terminal: Terminal, random: Random) -> Mutation:
    """pip renames a package's folders to `~ame` before it replaces them. It was stopped then, or before tidying up."""
    package, folder = _top_folder(terminal, random)
    records = {file.split("/")[0] for file in package.files if ".dist-info/" in file and file.count("/") == 1}
    replaced = random.random() < 0.4
    for name in [folder, *records]:
        path = terminal.site / name
        leftover = path.with_name(f"~{path.name[1:]}")
        if replaced:
            copies.mirror(path, leftover, leftover)
        else:
            path.rename(leftover)
    stage = "after it was replaced" if replaced else "before it was replaced"
    names = (*names_of(package), f"~{os.path.basename(folder)[1:]}")
    return Mutation(f"pip left {package.name} renamed, {stage}", names, package.gpu_only and not replaced)


def lose_interpreter(terminal: Terminal, random: Random) -> Mutation:
    """The Python that the venv was made from has been removed."""
    settings = terminal.prefix / "pyvenv.cfg"
    if not settings.exists():
        raise Impossible
    gone = terminal.home / "removed" / "bin"
    for link in terminal.prefix.glob("bin/python*"):
        if link.is_symlink() and os.path.isabs(os.readlink(link)):
            name = os.path.basename(os.readlink(link))
            link.unlink()
            link.symlink_to(gone / name)
    lines = [f"home = {gone}" if line.startswith("home") else line for line in settings.read_text().splitlines()]
    settings.write_text("\n".join(lines) + "\n")
    return Mutation("the venv's own Python removed", ("bin/python", "bin/python3", "pyvenv.cfg", "removed/bin"))


def hide_compiler(terminal: Terminal, random: Random) -> Mutation:
    """PATH as in a runtime image: every program but the C and C++ compilers."""
    others = terminal.home / "bin"
    others.mkdir()
    own, *folders = terminal.variables["PATH"].split(":")
    for folder in filter(os.path.isdir, folders):
        for entry in os.scandir(folder):
            if not (set(entry.name.split("-")) & set(COMPILER) or os.path.lexists(others / entry.name)):
                (others / entry.name).symlink_to(entry.path)
    terminal.variables["PATH"] = f"{own}:{others}"
    for name in ("CC", "CXX"):
        terminal.variables.pop(name, None)
    return Mutation("no C compiler on PATH", (*COMPILER, "C compiler"), needs_gpu=True)
