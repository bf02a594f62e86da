"""A simple package index, in JSON or HTML: releases, their files and their metadata."""

import hashlib
import html
import json
import re
import tarfile
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from email import message_from_string
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote, urldefrag, urljoin

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.tags import Tag
from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from tables.remote import Failure, get, open_zip

T = TypeVar("T")
U = TypeVar("U")

# For each platform of the tables: the form of its wheels' tags, and what markers see there.
PLATFORMS = {
    "linux": (r"(many)?linux.*_x86_64", ("linux", "Linux", "posix", "x86_64")),
    "aarch64": (r"(many)?linux.*_aarch64", ("linux", "Linux", "posix", "aarch64")),
    "windows": (r"win_amd64", ("win32", "Windows", "nt", "AMD64")),
}
MARKER_PYTHON = {"python_version": "3.11", "python_full_version": "3.11.0"}


def in_parallel(work: Callable[[T], U], items: Iterable[T]) -> list[U]:
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(work, items))


@dataclass(frozen=True)
class File:
    name: str
    url: str
    uploaded: str  # "2024-03-01"; empty if the index does not tell
    tags: frozenset[Tag]  # none for a source archive

    def serves(self, platform: str) -> bool:
        return any(re.fullmatch(f"any|{PLATFORMS[platform][0]}", tag.platform) for tag in self.tags)


@dataclass
class Release:
    name: str
    version: Version
    files: list[File] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    def wheels(self, platform: str) -> list[File]:
        """Those built for the platform, or else those for any."""
        served = [file for file in self.files if file.serves(platform)]
        return [file for file in served if not file.name.endswith("-any.whl")] or served

    def pythons(self, platform: str) -> tuple[int | None, int | None]:
        """The first and last minor version of Python 3 by the wheels' tags; None where those set no limit."""
        tags = [tag for file in self.wheels(platform) for tag in file.tags]
        minors = [int(tag.interpreter[3:]) for tag in tags if re.fullmatch(r"(cp|py)3\d+", tag.interpreter)]
        open_ended = any(tag.abi == "abi3" or tag.interpreter.startswith("py") for tag in tags)
        return min(minors, default=None), None if open_ended else max(minors, default=None)

    def glibc(self, platform: str) -> Version | None:
        """The oldest that an installer accepts, if the tags name one."""
        old_names = {"manylinux1": "2.5", "manylinux2010": "2.12", "manylinux2014": "2.17"}
        parts = [tag.platform.split("_") for file in self.wheels(platform) for tag in file.tags]
        named = [old_names.get(part[0], ".".join(part[1:3])) for part in parts if part[0].startswith("manylinux")]
        return min(map(Version, named), default=None)


class Metadata:
    def __init__(self, text: str) -> None:
        self.text = text
        headers = message_from_string(text.partition("\n\n")[0])
        self.name = canonicalize_name(headers.get("Name", ""))
        self.python = SpecifierSet(headers.get("Requires-Python", ""))
        self.requirements: list[Requirement] = []
        for line in headers.get_all("Requires-Dist", []):
            with suppress(InvalidRequirement):
                requirement = Requirement(line)
                requirement.name = canonicalize_name(requirement.name)
                self.requirements.append(requirement)

    def required(self, platform: str, extras: Iterable[str] = ()) -> list[Requirement]:
        keys = ("sys_platform", "platform_system", "os_name", "platform_machine")
        facts = MARKER_PYTHON | dict(zip(keys, PLATFORMS[platform][1], strict=True))
        asked = {"", *extras}
        settings = [facts | {"extra": extra} for extra in asked]
        found = [one for one in self.requirements if not one.marker or any(map(one.marker.evaluate, settings))]
        # An extra may ask for others of the same package.
        further = {extra for one in found if one.name == self.name for extra in one.extras} - asked
        return self.required(platform, asked | further) if further else [one for one in found if one.name != self.name]

    def ranges(self, platform: str, extras: Iterable[str] = ()) -> dict[str, SpecifierSet]:
        ranges: dict[str, SpecifierSet] = {}
        for one in self.required(platform, extras):
            ranges[one.name] = ranges.get(one.name, SpecifierSet()) & one.specifier
        return ranges


def pin_of(versions: SpecifierSet | None) -> Version | None:
    pins = [one.version for one in versions or () if one.operator == "==" and "*" not in one.version]
    return Version(Version(pins[0]).public) if pins else None


def range_text(versions: SpecifierSet) -> str:
    """Lower limits first."""
    return ",".join(sorted(set(map(str, versions)), key=lambda one: (not one.startswith(">"), one)))


class Index:
    """Asks for no package but the `listed` ones. What is read from a file is kept in `cache`, as files never change."""

    def __init__(self, url: str, listed: set[str], cache: Path) -> None:
        self.url, self.listed, self.cache = url.rstrip("/"), listed, cache
        self._releases: dict[str, list[Release]] = {}

    def releases(self, name: str) -> list[Release]:
        """Oldest first, without pre-releases and yanked files."""
        if name not in self.listed:
            raise Failure(f"{name} is not in the list of packages")
        if name not in self._releases:
            found: dict[Version, Release] = {}
            for file, url, uploaded in sorted(self._links(name)):
                with suppress(ValueError):
                    if file.endswith(".whl"):
                        _, version, _, tags = parse_wheel_filename(file)
                    else:
                        version, tags = parse_sdist_filename(file)[1], frozenset()
                    found.setdefault(version, Release(name, version)).files.append(File(file, url, uploaded, tags))
            self._releases[name] = [found[version] for version in sorted(found) if not version.is_prerelease]
        return self._releases[name]

    def release(self, name: str, version: Version | None) -> Release | None:
        return next((release for release in self.releases(name) if release.version == version), None)

    def metadata(self, release: Release, platform: str = "linux") -> Metadata:
        file = (release.wheels(platform) or sorted(release.files, key=lambda file: not file.tags))[0]
        read = _wheel_metadata if file.tags else _source_metadata
        return Metadata(self.remembered(file.url, lambda: read(file.url)))

    def remembered(self, key: str, read: Callable[[], str]) -> str:
        path = self.cache / hashlib.sha256(key.encode()).hexdigest()
        if not path.exists():
            text = read()
            self.cache.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self.cache, delete=False) as partial:
                partial.write(text.encode())
            Path(partial.name).replace(path)
        return path.read_text(encoding="utf-8")

    def _links(self, name: str) -> Iterator[tuple[str, str, str]]:
        page = f"{self.url}/{name}/"
        with get(page, {"Accept": "application/vnd.pypi.simple.v1+json, text/html;q=0.1"}) as answer:
            text, is_json, page = answer.read().decode(), "json" in answer.headers.get_content_type(), answer.url
        if is_json:
            links = [(one["url"], one.get("upload-time")) for one in json.loads(text)["files"] if not one.get("yanked")]
        else:
            anchors = [dict(re.findall(r'([\w-]+)(?:="([^"]*)")?', tag)) for tag in re.findall(r"<a\s([^>]*)>", text)]
            links = [
                (html.unescape(one["href"]), one.get("data-upload-time")) for one in anchors if "data-yanked" not in one
            ]
        for link, uploaded in links:
            url = urldefrag(link if link.startswith("https://") else urljoin(page, link)).url
            if url.startswith(("https://", "http://")):
                yield unquote(url.rpartition("/")[2]), url, (uploaded or "")[:10]


def _wheel_metadata(url: str) -> str:
    with suppress(Failure), get(url + ".metadata") as answer:
        return answer.read().decode(errors="replace")
    with open_zip(url) as wheel:
        for name in wheel.namelist():
            if re.fullmatch(r"[^/]+\.dist-info/METADATA", name):
                return wheel.read(name).decode(errors="replace")
    raise Failure(f"{url} has no METADATA")


def _source_metadata(url: str) -> str:
    """From PKG-INFO, or from the list that older setuptools wrote instead. Nothing is run."""
    if not url.endswith(".tar.gz"):
        return ""
    with get(url) as answer, tarfile.open(fileobj=answer, mode="r|gz") as archive:
        for member in archive:
            if re.fullmatch(r"[^/]+/(PKG-INFO|(src/)?[^/]+\.egg-info/requires\.txt)", member.name) and member.isfile():
                content = archive.extractfile(member)
                text = content.read().decode(errors="replace") if content else ""
                if member.name.endswith("requires.txt"):
                    return "".join(f"Requires-Dist: {line}\n" for line in re.split(r"(?m)^\[", text)[0].split())
                if "\nRequires-Dist:" in text:
                    return text
    return ""
