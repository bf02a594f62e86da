"""The `on-torch` rows of builds/neighbours.tsv: the families that popular packages bring with them."""

from datetime import date, timedelta
from fnmatch import fnmatchcase

from packaging.requirements import Requirement

from tables.index import PLATFORMS, Index, Metadata, Release, in_parallel
from tables.listing import Listing
from tables.tsv import Row

ROLE = "on-torch"
RECENT = timedelta(days=3 * 365)


def rows_for(listing: Listing, names: list[Row], index: Index, today: date) -> list[Row]:
    """Rows with an extra come first, and those that need more before others, as the first row that matches counts."""

    def read(package: Requirement) -> list[Metadata]:
        releases = [release for release in index.releases(package.name) if release.version in package.specifier]
        return [index.metadata(release) for release in _sample(releases, today - RECENT)]

    samples = dict(zip((one.name for one in listing.popular), in_parallel(read, listing.popular), strict=True))
    graph = _Graph(listing.families, names, samples)
    groups: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for package in listing.popular:
        if graph.family_of(package.name):
            continue
        plain = graph.needs(package.name, frozenset())
        for extra in ("", *package.extras):
            needs = graph.needs(package.name, frozenset({extra})) if extra else plain
            if needs and (not extra or needs != plain):
                groups.setdefault((extra, tuple(sorted(needs, key=listing.families.index))), []).append(package.name)
    return [
        {"names": " ".join(sorted(groups[extra, needs])), "extra": extra, "role": ROLE}
        | {"needs": " ".join(needs), "source": "pypi wheel"}
        for extra, needs in sorted(groups, key=lambda key: (not key[0], -len(key[1]), key))
    ]


def _sample(releases: list[Release], start: date) -> list[Release]:
    """The last release of each half-year since `start`, and the newest. All of them, where the index gives no dates."""
    last: dict[object, Release] = {}
    for release in releases:
        day = min(file.uploaded for file in release.files)
        if not day or day >= start.isoformat() or release is releases[-1]:
            last[(day[:4], day[5:7] > "06") if day else release.version] = release
    return list(last.values())


class _Graph:
    def __init__(self, families: list[str], names: list[Row], samples: dict[str, list[Metadata]]) -> None:
        self.families, self.samples = families, samples
        self.patterns = {family: [family] for family in families} | {r["family"]: r["names"].split() for r in names}
        self.stands_on = {row["family"]: row["needs"].split() for row in names}
        self.found: dict[tuple[str, frozenset[str]], set[str]] = {}

    def family_of(self, name: str) -> str:
        named = (family for family, patterns in self.patterns.items() if any(fnmatchcase(name, p) for p in patterns))
        return next(named, "")

    def needs(self, name: str, extras: frozenset[str]) -> set[str]:
        """What every sampled release needs on every platform, itself or through other listed packages."""
        if (name, extras) not in self.found:
            self.found[name, extras] = set()  # ends a circle
            if family := self.family_of(name):
                needs = {family, *self.stands_on.get(family, [])}.intersection(self.families)
            else:
                cases = [
                    {need for one in metadata.required(platform, extras) for need in self._through(one)}
                    for metadata in self.samples.get(name, [])
                    for platform in PLATFORMS
                ]
                needs = set.intersection(*cases) if cases else set()
            self.found[name, extras] = needs
        return self.found[name, extras]

    def _through(self, requirement: Requirement) -> set[str]:
        return self.needs(requirement.name, frozenset(requirement.extras))
