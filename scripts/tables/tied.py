"""builds/tied.tsv: the releases that are made for one release of torch."""

import re
import sys
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tables.code import Inspector, sample
from tables.index import File, Index, Release, in_parallel, pin_of, range_text
from tables.listing import Package
from tables.tsv import Row, joined_by_platform

# The requirements that bear on the choice of a release, besides torch.
BEARING = ("numpy", "torchaudio", "torchvision", "transformers", "xformers")
COMMON_GLIBC = Version("2.17")


@dataclass
class Draft:
    row: Row
    wheel: File  # the one that holds its GPU code


def rows_for(package: Package, old: list[Row], inspector: Inspector, torches: list[Version]) -> list[Row]:
    index = inspector.index
    releases = [release for release in index.releases(package.name) if package.covers(release.version)]
    described = _described(index, releases, torches) if package.torch_in_description else {}
    rows: list[Row] = []
    for platform in package.platforms:

        def draft(release: Release, platform: str = platform) -> Draft | None:
            return _draft(package, release, platform, index, described.get(release.version))

        drafts = list(filter(None, in_parallel(draft, [release for release in releases if release.wheels(platform)])))
        if package.code:
            _add_code(package, drafts, [row for row in old if platform in row["platforms"].split()], inspector)
        rows += [draft.row for draft in drafts]
    return joined_by_platform(sorted(rows, key=lambda row: Version(row["version"])))


def _described(index: Index, releases: list[Release], torches: list[Version]) -> dict[Version, Version]:
    """From a table of "| `0.9` | `2.9` |" in the newest description. A series of torch stands for its last release."""
    text = index.metadata(releases[-1]).text if releases else ""
    return {
        release.version: torch
        for own, series in re.findall(r"(?m)^\| *`([\d.]+)` *\| *`([\d.]+)` *\|", text)
        for release in releases
        if release.version in SpecifierSet(f"=={own}.*")
        for torch in SpecifierSet(f"=={series}.*").filter(torches)
    }


def _draft(package: Package, release: Release, platform: str, index: Index, described: Version | None) -> Draft | None:
    metadata = index.metadata(release, platform)
    ranges = metadata.ranges(platform, [package.extra])
    torch = pin_of(ranges.get("torch")) or described
    sources = ["pypi", "wheel"]
    for caveat in package.caveats_for(release.version):
        torch = Version(caveat.torch) if caveat.torch else torch
        for added in map(Requirement, caveat.requires.split()):
            ranges[added.name] = ranges.get(added.name, SpecifierSet()) & added.specifier
        sources += caveat.source.split()
    if not torch:
        return None
    holder: Release | None = release
    if package.code_in:
        name = next((name for name in package.code_in if pin_of(ranges.get(name))), "")
        holder = index.release(name, pin_of(ranges[name])) if name else None
        if name and not holder and platform == package.platforms[0]:
            sys.stderr.write(f"{release} is left out: the index has no {name}{ranges[name]}\n")
    if not holder or not holder.wheels(platform):
        return None
    glibc = max(one.glibc(platform) or COMMON_GLIBC for one in (release, holder))
    python = metadata.python & index.metadata(holder, platform).python
    row = {
        "name": package.name,
        "version": str(release.version),
        "platforms": platform,
        "python": _python_range(python, *release.pythons(platform)),
        "glibc": str(glibc) if glibc > COMMON_GLIBC else "",
        "torch": ".".join(map(str, (*torch.release, 0, 0)[:3])),
        "requires": " ".join(name + range_text(ranges[name]) for name in BEARING if ranges.get(name)),
        "source": " ".join(dict.fromkeys(sources)),
    }
    return Draft(row, holder.wheels(platform)[0])


def _python_range(declared: SpecifierSet, first: int | None, last: int | None) -> str:
    """What both the metadata and the wheels' tags allow."""
    minors = range(first or 0, 100 if last is None else last + 1)
    allowed = [minor for minor in minors if f"3.{minor}.99" in declared or f"3.{minor}" in declared] or [minors[0]]
    limits = [f">=3.{allowed[0]}"] * (allowed[0] > 0) + [f"<3.{allowed[-1] + 1}"] * (allowed[-1] < 99)
    return ",".join(limits)


def _add_code(package: Package, drafts: list[Draft], old: list[Row], inspector: Inspector) -> None:
    def read(at: int) -> tuple[str, str]:
        code = inspector.code(drafts[at].wheel, package.code, drafts[at].row["platforms"])
        return code.majors().rpartition(" ")[2], code.targets

    by_version = {row["version"]: row for row in old}
    kept = {at: row for at, draft in enumerate(drafts) if (row := by_version.get(draft.row["version"]))}
    known = {at: (row["cuda"], row["targets"]) for at, row in kept.items()}
    values, inherited = sample([Version(draft.row["torch"]).release[:2] for draft in drafts], known, read)
    inherited |= {at for at, row in kept.items() if "inherited" in row["source"].split()}
    for at, (draft, (cuda, targets)) in enumerate(zip(drafts, values, strict=True)):
        draft.row |= {
            "cuda": cuda,
            "targets": targets,
            "source": draft.row["source"] + " inherited" * (at in inherited),
        }
