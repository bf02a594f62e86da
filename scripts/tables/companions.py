"""builds/torch_companions.tsv and xformers.tsv, whose rows hold more than PyPI tells and so are not made anew."""

import sys
from collections.abc import Iterator

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tables.code import Inspector
from tables.index import Index, Release, in_parallel, pin_of, range_text
from tables.listing import Package
from tables.remote import Failure
from tables.tsv import Row

COMPANIONS = ("torchvision", "torchaudio")


def _asked(index: Index, release: Release, name: str = "torch", platform: str = "linux") -> SpecifierSet:
    return index.metadata(release, platform).ranges(platform).get(name, SpecifierSet())


def with_new_torches(rows: list[Row], torches: list[Version], index: Index) -> list[Row]:
    """Adds a row for each release in torch.tsv that is newer than the last one."""
    rows = list(rows)
    for torch in torches:
        if torch > Version(rows[-1]["torch"]):
            rows.append(_companions_row(torch, rows[-1], index))
    return rows


def _companions_row(torch: Version, previous: Row, index: Index) -> Row:
    own = index.release("torch", torch)
    if not own:
        raise Failure(f"the index has no torch {torch}")
    triton = pin_of(_asked(index, own, "triton"))
    row = dict.fromkeys(previous, "") | {"torch": str(torch), "known": "sourced", "source": "wheel pypi"}
    row["triton"] = str(triton or "")
    if triton and any(one.version.release[:2] == triton.release[:2] for one in index.releases("triton-windows")):
        row["triton_windows"] = f"{triton.major}.{triton.minor}"
    chosen = []
    for name in COMPANIONS:
        later = [release for release in index.releases(name) if release.version >= Version(previous[name] or "0")]
        fitting = [release for release in later if release.wheels("linux") and torch in _asked(index, release)]
        if not fitting:
            raise Failure(f"no {name} takes torch {torch} yet")
        release = max(fitting, key=lambda release: (bool(pin_of(_asked(index, release))), release.version))
        takes = _asked(index, release)
        row[name] = str(release.version)
        row[f"{name}_takes"] = "" if pin_of(takes) else range_text(takes) or previous[f"{name}_takes"]
        chosen.append(release)
    lasts = [last for release in chosen if (last := release.pythons("linux")[1])]
    tags = {f"{tag.interpreter}-{tag.abi}" for one in chosen for file in one.wheels("linux") for tag in file.tags}
    row["last_python"] = f"3.{min(lasts)}" if lasts else ""
    row["python_tag"] = tags.pop() if len(tags) == 1 and not lasts else ""
    return row


def companion_faults(rows: list[Row], index: Index) -> list[str]:
    """Releases that the index does not hold, such as those only on torch's own, are passed over."""

    def faults(row: Row) -> list[str]:
        found = []
        for name in COMPANIONS:
            release = index.release(name, Version(row[name])) if row[name] else None
            if release and Version(row["torch"]) not in (asked := _asked(index, release)):
                found.append(f"{release} is listed for torch {row['torch']}, but asks for torch{asked}")
        own = index.release("torch", Version(row["torch"]))
        triton = pin_of(_asked(index, own, "triton")) if own else None
        if triton and row["triton"] and triton != Version(row["triton"]):
            found.append(f"{own} is listed with triton {row['triton']}, but asks for {triton}")
        return found

    return [fault for found in in_parallel(faults, rows) for fault in found]


def _on_pypi(rows: list[Row]) -> Iterator[tuple[Version, Row]]:
    for row in rows:
        if "pypi" in row["index"].split():
            yield from ((Version(version), row) for version in row["versions"].split())


def with_new_xformers(package: Package, rows: list[Row], torch_rows: list[Row], inspector: Inspector) -> list[Row]:
    """Adds each wheel on PyPI that has no row, in the order of versions."""
    rows = list(rows)
    listed = {(version, row["platform"]) for version, row in _on_pypi(rows)}
    for release in inspector.index.releases(package.name):
        for platform in package.platforms:
            is_new = package.covers(release.version) and (release.version, platform) not in listed
            if not is_new or not any(not file.name.endswith("-any.whl") for file in release.wheels(platform)):
                continue
            if row := _xformers_row(package, release, platform, torch_rows, inspector):
                earlier = [at for at, old in enumerate(rows) if Version(old["versions"].split()[0]) <= release.version]
                rows.insert(max(earlier, default=-1) + 1, row)
    return rows


def _xformers_row(
    package: Package, release: Release, platform: str, torch_rows: list[Row], inspector: Inspector
) -> Row | None:
    torch = _asked(inspector.index, release, platform=platform)
    code = inspector.code(release.wheels(platform)[0], package.code, platform)
    cuda = code.cudas[-1] if code.cudas else None
    builds = [
        row
        for row in torch_rows
        if (row["platform"], Version(row["cuda"])) == (platform, cuda) and any(torch.filter(row["versions"].split()))
    ]
    if not torch or not builds or not code.targets:
        why = f"torch.tsv has no torch{torch} for CUDA {cuda}" if code.targets else "no GPU code was found in it"
        print(f"{release} for {platform} is left out: {why}", file=sys.stderr)
        return None
    first, last = release.pythons(platform)
    newest_python = max(Version(row["python"].rpartition("-")[2]) for row in torch_rows)
    return {
        "versions": str(release.version),
        "variant": builds[0]["variant"],
        "platform": platform,
        "cuda": builds[0]["cuda"],
        "python": f"3.{first or 0}-3.{last or newest_python.minor}",
        "targets": code.targets,
        "glibc": str(release.glibc(platform) or ""),
        "libraries": "none",
        "distribution": package.name,
        "index": "pypi",
        "torch": range_text(torch),
        "known": "binary",
        "source": "wheel pypi",
    }


def xformers_faults(rows: list[Row], index: Index) -> list[str]:
    def fault(listed: tuple[Version, Row]) -> str:
        version, row = listed
        release = index.release("xformers", version)
        if not release or not release.wheels(row["platform"]):
            return f"xformers {version} is listed for {row['platform']}, but the index has no such wheel"
        asked = _asked(index, release, platform=row["platform"])
        if asked != SpecifierSet(row["torch"]):
            return f"{release} for {row['platform']} is listed for torch{row['torch']}, but asks for torch{asked}"
        return ""

    return list(filter(None, in_parallel(fault, _on_pypi(rows))))
