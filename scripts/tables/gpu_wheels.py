"""builds/gpu_wheels.tsv: wheels with GPU code that serve any torch, or need none."""

from packaging.version import Version

from tables.code import Inspector, sample
from tables.index import Release
from tables.listing import Package
from tables.tsv import Row, joined_by_platform

FACTS = ("cuda", "cudnn", "targets", "libraries", "source")


def rows_for(package: Package, old: list[Row], inspector: Inspector) -> list[Row]:
    holder = package.code_in[0] if package.code_in else package.name
    releases = [release for release in inspector.index.releases(holder) if package.covers(release.version)]
    rows: list[Row] = []
    for platform in package.platforms:
        kept = [row | {"platforms": platform} for row in old if platform in row["platforms"].split()]
        served = [release for release in releases if release.wheels(platform)]
        rows += _changes(kept + _new_rows(package, platform, served, kept, inspector))
    return joined_by_platform(sorted(rows, key=lambda row: Version(row["version"])))


def _new_rows(
    package: Package, platform: str, releases: list[Release], old: list[Row], inspector: Inspector
) -> list[Row]:
    new = [release for release in releases if not old or release.version > Version(old[-1]["version"])]

    def read(at: int) -> Row:
        return _facts(package, new[at], platform, inspector)

    # By the usual numbering, a series that may break things is "0.4" or "4".
    series = [release.version.release[: 1 if release.version.major else 2] for release in new]
    return [
        {"name": package.name, "version": str(release.version), "platforms": platform} | facts
        for release, facts in zip(new, sample(series, {}, read)[0], strict=True)
    ]


def _facts(package: Package, release: Release, platform: str, inspector: Inspector) -> Row:
    facts = dict.fromkeys(FACTS, "")
    if not package.code:
        return facts | {"cuda": package.cuda, "libraries": package.libraries, "source": "pypi unverified"}
    code = inspector.code(release.wheels(platform)[0], package.code, platform)
    if not code.cudas:
        return facts | {"source": "pypi wheel"}
    required = inspector.index.metadata(release, platform).ranges(platform)
    if any(name.startswith(("nvidia-cublas", "nvidia-cuda-runtime", "cuda-toolkit")) for name in required):
        libraries = "ranged"
    else:
        libraries = "toolkit" if code.lacks_cublas else "bundled"
    cells = (code.majors(), code.cudnn, code.targets, package.libraries or libraries, "pypi wheel")
    return dict(zip(FACTS, cells, strict=True))


def _changes(rows: list[Row]) -> list[Row]:
    """From the first release with GPU code on, those that differ from the one before, and the newest."""
    kept: list[Row] = []
    for row in rows:
        if any(row[fact] != kept[-1][fact] for fact in FACTS) or row is rows[-1] if kept else row["cuda"]:
            kept.append(row)
    return kept
