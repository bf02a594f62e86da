"""packages.toml: the packages that may be asked for, and what their metadata does not tell."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomllib
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version


@dataclass(frozen=True)
class Caveat:
    versions: str
    source: str
    torch: str = ""
    requires: str = ""


@dataclass(frozen=True)
class Package:
    """The keys are described in packages.toml."""

    name: str
    versions: str = ""
    code: list[str] = field(default_factory=list)
    code_in: list[str] = field(default_factory=list)
    platforms: list[str] = field(default_factory=lambda: ["linux", "aarch64", "windows"])
    extra: str = ""
    torch_in_description: bool = False
    cuda: str = ""
    libraries: str = ""
    caveats: list[Caveat] = field(default_factory=list)

    def covers(self, version: Version) -> bool:
        return version in SpecifierSet(self.versions)

    def caveats_for(self, version: Version) -> list[Caveat]:
        return [caveat for caveat in self.caveats if version in SpecifierSet(caveat.versions)]


@dataclass(frozen=True)
class Listing:
    tied: list[Package]
    gpu_wheels: list[Package]
    checked: list[Package]
    families: list[str]
    popular: list[Requirement]

    @staticmethod
    def read(path: Path) -> "Listing":
        content = tomllib.loads(path.read_text(encoding="utf-8"))

        def package(name: str, keys: dict[str, Any]) -> Package:
            caveats = [Caveat(**caveat) for caveat in keys.pop("caveats", [])]
            return Package(name, caveats=caveats, **keys)

        def section(title: str) -> list[Package]:
            return [package(name, keys) for name, keys in content.get(title, {}).items()]

        neighbours = content.get("neighbours", {})
        popular = [Requirement(line) for line in neighbours.get("packages", [])]
        return Listing(
            section("tied"), section("gpu_wheels"), section("checked"), neighbours.get("families", []), popular
        )

    def names(self) -> set[str]:
        packages = [*self.tied, *self.gpu_wheels, *self.checked]
        named = {name for package in packages for name in (package.name, *package.code_in)}
        return named | {requirement.name for requirement in self.popular}
