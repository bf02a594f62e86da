"""Private copies of an environment, made of hard links and put right again in a fraction of a second."""

import hashlib
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Installers and editors write to these in place, or they hold the environment's own path.
PRIVATE_FOLDERS = ("bin", "conda-meta")
PRIVATE_FILES = ("pyvenv.cfg", "pyproject.toml", "uv.lock", "RECORD", "INSTALLER", "REQUESTED", "urls.txt")
LARGEST_SCRIPT = 1 << 16


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def replace_bytes(path: Path, content: bytes) -> None:
    """Gives `path` new content, and leaves the file's other names as they were."""
    mode = path.stat().st_mode
    path.unlink()
    path.write_bytes(content)
    path.chmod(mode)


def _is_private(entry: os.DirEntry[str], folder_name: str) -> bool:
    if entry.name in PRIVATE_FILES or entry.name.endswith(".pth"):
        return True
    return folder_name in PRIVATE_FOLDERS and entry.stat().st_size <= LARGEST_SCRIPT


def mirror(source: Path, target: Path, old_path: Path) -> None:
    """Makes `target` equal to `source`, whose scripts and links know it as `old_path`."""

    def relocated(content: bytes) -> bytes:
        return content if b"\0" in content else content.replace(bytes(old_path), bytes(target))

    def visit(origin: str, folder: str) -> None:
        os.makedirs(folder, exist_ok=True)
        present = {entry.name: entry for entry in os.scandir(folder)}
        for entry in os.scandir(origin):
            path, old = f"{folder}/{entry.name}", present.pop(entry.name, None)
            is_folder = entry.is_dir(follow_symlinks=False)
            if old and not (old.is_dir(follow_symlinks=False) if is_folder else old.inode() == entry.inode()):
                remove(Path(path))
                old = None
            if is_folder:
                visit(entry.path, path)
            elif old:
                continue
            elif entry.is_symlink():
                os.symlink(relocated(os.fsencode(os.readlink(entry))), path)
            elif _is_private(entry, os.path.basename(origin)):
                Path(path).write_bytes(relocated(Path(entry).read_bytes()))
                shutil.copystat(entry, path)
            else:
                os.link(entry, path)
        for extra in present.values():
            remove(Path(extra))

    visit(str(source), str(target))


def duplicate(source: Path, target: Path) -> None:
    """A true copy, which shares nothing with `source`."""
    files: list[tuple[str, str]] = []
    shutil.copytree(source, target, symlinks=True, copy_function=lambda *pair: files.append(pair))
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda pair: shutil.copy2(*pair), files))


def fingerprint(folder: Path) -> str:
    """Changes if a file was written to through one of its other names."""
    digest = hashlib.sha256()
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name != "__pycache__")
        for name in sorted(files):
            status = os.lstat(f"{parent}/{name}")
            digest.update(os.fsencode(f"{name} {status.st_size} {status.st_mtime_ns}"))
    return digest.hexdigest()
