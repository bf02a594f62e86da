"""What a mutation reports of itself, and how one picks a package."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from ..bases import Base
from ..packages import Package


class Impossible(Exception):
    """This draw cannot be carried out here, so another is made."""


@dataclass(frozen=True)
class Mutation:
    description: str
    names: tuple[str, ...] = ()  # a finding with the right cause has one of these
    needs_gpu: bool = False  # whether a probe that passes without a GPU leaves the question open
    parts: tuple[str, ...] = ()  # what the user now wants too: parts of the probe, or modules to import


def names_of(package: Package) -> tuple[str, ...]:
    """The package, its modules and, if it is one of NVIDIA's, its libraries."""
    libraries = map(os.path.basename, package.libraries) if package.gpu_only else ()
    return (
        package.name,
        package.conda or package.name,
        *package.modules,
        *(name.partition(".so")[0] for name in libraries),
    )


def pick_package(base: Base, random: Random, factor: Callable[[Package], float] = lambda _: 1) -> Package:
    """People touch what they asked for and what much depends on, and NVIDIA's libraries seldom."""
    needs = {name: package.dependencies() for name, package in base.packages.items()}

    def weight(package: Package) -> float:
        dependents = [name for name in needs if package.name in needs[name]]
        closeness = 6 if package.name in base.roots else 3 if set(dependents) & set(base.roots) else 1
        rarity = 0.25 if package.gpu_only and not base.gpu else 1
        return (closeness + min(len(dependents), 6)) * rarity * factor(package)

    candidates = sorted(base.packages.values(), key=lambda package: package.name)
    weights = [weight(package) for package in candidates]
    if not any(weights):
        raise Impossible
    return random.choices(candidates, weights)[0]
