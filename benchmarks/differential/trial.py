"""One trial: a seed becomes a mutation, the truth about it, cudafit's answer and the result of its fixes."""

import os
from dataclasses import asdict, dataclass
from enum import Enum
from random import Random
from typing import Any

from . import findings, fixes, mutations, packages, terminal, truth
from .bases import Base
from .findings import Cudafit, Finding, Outcome
from .mutations.common import Impossible, Mutation
from .recipes import RECIPES, Manager, Recipe
from .terminal import Terminal
from .truth import Truth

Record = dict[str, Any]  # a line of the results file

DRAWS = 30


class Follow(str, Enum):
    COMMANDS = "commands"
    FIX = "fix"
    NONE = "none"


def recipe_of(seed: int) -> Recipe:
    return Random(f"environment {seed}").choices(RECIPES, [recipe.weight for recipe in RECIPES])[0]


@dataclass(frozen=True)
class Tester:
    base: Base
    cudafit: Cudafit
    follow: Follow
    usual: frozenset[str] = frozenset()  # the warnings that the unmutated base gets

    def unmutated(self) -> Record:
        """The base must work, get no error, and survive the fixes of its warnings."""
        with terminal.opened(self.base) as shell:
            compiled = any(shell.site.glob("numpy/__pycache__"))
            real = truth.find(shell, []) if compiled else truth.run_probe(shell)
            if self.base.manager is not Manager.NONE:
                truth.keep_bytecode(shell)
            found = self.cudafit.check(shell)
            record = {"environment": self.base.name, "truth": real, "findings": _described(found, shell)}
            return record | {"repair": self._repair(shell, Mutation("none"), real) if found else None}

    def mutated(self, seed: int) -> Record:
        started = sum(os.times()[:4])
        record: Record = {"seed": seed, "environment": self.base.name}
        for draw in range(DRAWS):
            with terminal.opened(self.base) as shell:
                try:
                    record |= self._examine(shell, *mutations.apply_one(shell, Random(f"mutation {seed} {draw}")))
                except Impossible:
                    continue
            return record | {"cpu_seconds": round(sum(os.times()[:4]) - started, 1)}
        raise RuntimeError("no mutation could be carried out")

    def _new_findings(self, shell: Terminal) -> list[Finding]:
        return [finding for finding in self.cudafit.check(shell) if _key(finding, shell) not in self.usual]

    def _examine(self, shell: Terminal, kind: mutations.Kind, mutation: Mutation) -> Record:
        found = self._new_findings(shell)
        real = truth.find(shell, [mutation.description], mutation.parts)
        if not truth.works(real):
            outcome = findings.judge_failure(found, kind.causes, mutation.names, shell)
        elif mutation.needs_gpu and not self.base.gpu:
            outcome = Outcome.UNDECIDABLE
        elif not findings.errors(found):
            outcome = Outcome.WORKS
        else:
            outcome = Outcome.BEYOND_PROBE if self._breaks_another(shell, found, mutation) else Outcome.FALSE_ERROR
        return {
            "kind": kind.name,
            "mutation": mutation.description,
            "truth": real,
            "outcome": outcome.value,
            "findings": _described(found, shell),
            "repair": self._repair(shell, mutation, real) if found else None,
        }

    def _breaks_another(self, shell: Terminal, found: list[Finding], mutation: Mutation) -> bool:
        """An environment holds more than the probe uses. Imports the other packages that the errors name."""
        named = [
            min(package.modules, key=len, default=name.replace("-", "_"))
            for name, package in packages.read(self.base.prefix_in(self.base.folder)).items()
            if name not in mutation.names
            and any(findings.names_any(one, [name], shell) for one in findings.errors(found))
        ]
        failures = {name: failure for name in named if (failure := truth.run_program(shell, [name])[name])}
        with terminal.opened(self.base) as unmutated:
            return any(truth.run_program(unmutated, [name])[name] != failure for name, failure in failures.items())

    def _repair(self, shell: Terminal, mutation: Mutation, before: Truth) -> Record | None:
        if self.follow is Follow.NONE:
            return None
        if self.follow is Follow.FIX:
            repair = fixes.by_cudafit(self.cudafit, shell, lambda: self._new_findings(shell))
        else:
            repair = fixes.by_commands(shell, lambda: self._new_findings(shell))
        after = before
        if repair.rounds:
            after = self._probe_after(shell, mutation, repair)
        broke = [part for part in before if after[part] and not before[part]]
        return asdict(repair) | {"stop": repair.stop.value, "truth": after, "broke": broke}

    def _probe_after(self, shell: Terminal, mutation: Mutation, repair: fixes.Repair) -> Truth:
        if self.base.manager is Manager.PROJECT:  # as `uv run` does, which takes back what the project does not hold
            shell.run(["uv", "sync", "--inexact"])
        if self.follow is Follow.FIX:  # what it did cannot be told from the commands
            return truth.run_probe(shell, mutation.parts)
        history = [mutation.description, *(command for commands in repair.rounds for command in commands)]
        return truth.find(shell, history, mutation.parts)


def _key(finding: Finding, shell: Terminal) -> str:
    return shell.neutral(findings.key(finding))


def _described(found: list[Finding], shell: Terminal) -> list[dict[str, str]]:
    return [{"key": _key(finding, shell), "message": shell.neutral(finding["message"])} for finding in found]
