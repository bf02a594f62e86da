"""Seeded texts in Python's packaging syntax, and what `packaging` and pip make of them. None means a refusal."""

import json
import os
import random
import re
import subprocess

from packaging.markers import InvalidMarker, Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

LINUX = {
    "implementation_name": "cpython",
    "implementation_version": "3.11.4",
    "os_name": "posix",
    "platform_machine": "x86_64",
    "platform_python_implementation": "CPython",
    "platform_release": "5.15.0",
    "platform_system": "Linux",
    "platform_version": "#1 SMP",
    "python_full_version": "3.11.4",
    "python_version": "3.11",
    "sys_platform": "linux",
    "extra": "",
}
WINDOWS = LINUX | {
    "implementation_version": "3.8.10",
    "os_name": "nt",
    "platform_machine": "AMD64",
    "platform_release": "7",
    "platform_system": "Windows",
    "python_full_version": "3.8.10",
    "python_version": "3.8",
    "sys_platform": "win32",
    "extra": "cuda-12",
}
RELATIONS = ["==", "==", "!=", "<", "<=", ">", ">=", "~=", "==="]
PYTHONS = ["3", "3.8", "3.9", "3.11", "3.11.0", "3.11.2", "3.11.4", "3.12", "3.11.*", "3.*", "3.11.0rc1", "2.7 3.8"]
MARKER_VALUES = {
    "python_version": PYTHONS,
    "python_full_version": PYTHONS,
    "implementation_version": PYTHONS,
    "platform_release": ["5", "5.15.0", "20.0", "7"],
    "sys_platform": ["linux", "win32", "darwin", "win", "linux2"],
    "sys.platform": ["linux", "win32"],
    "os_name": ["nt", "posix"],
    "platform_system": ["Linux", "linux", "Windows"],
    "platform_machine": ["x86_64", "AMD64", "aarch64", "x86_64 AMD64"],
    "platform_version": ["SMP", "1"],
    "platform_python_implementation": ["CPython", "PyPy"],
    "python_implementation": ["CPython"],
    "implementation_name": ["cpython", "pypy"],
    "extra": ["tf", "CUDA_12", ""],
}


class Draw(random.Random):
    def pick(self, *choices):
        return self.choice(choices)

    def maybe(self, text, chance=0.25):
        return text if self.random() < chance else ""

    def blank(self):
        return self.pick("", "", " ", " ", "  ", "\t")

    def mistyped(self, text):
        """One text in five loses, gains or changes a character."""
        if self.random() > 0.2:
            return text
        at = self.randrange(len(text) + 1)
        return text[:at] + self.choice(["", *".-_+!*,;=<~()[]@'\" a1v"]) + text[at + self.randrange(2) :]

    def number(self):
        return self.pick(*"0011122", "01", "10") if self.random() > 0.03 else self.pick("20240101120000", "9" * 25)

    def release(self):
        return self.maybe("1!", 0.05) + ".".join(self.number() for _ in range(self.randint(1, 3)))

    def stage(self, *words):
        return (
            self.maybe(self.choice("._-"), 0.5)
            + self.choice(words)
            + self.maybe(".", 0.1)
            + self.maybe(self.number(), 0.8)
        )

    def version(self, release=None, local=0.25):
        text = self.maybe("v", 0.05) + (release or self.release())
        text += self.maybe(self.stage("a", "b", "rc", "c", "alpha", "beta", "pre", "preview"))
        text += self.maybe(self.pick(self.stage("post", "rev", "r"), "-" + self.number()))
        text += self.maybe(self.stage("dev"))
        text += self.maybe(
            "+" + self.pick("cu121", "cu118", "cpu", "rocm6.0", "1", "01", "a-1", "a_1", "a.b", "ab", "a"), local
        )
        return text.upper() if self.random() < 0.05 else text

    def near(self, release):
        """Versions on both sides of a release, and its own previews and builds."""
        return [
            release,
            release + ".0",
            *(self.version(self.pick(release, release, release + ".1", None)) for _ in range(10)),
        ]

    def clause(self, release):
        relation = self.choice(RELATIONS)
        equality = relation in ("==", "!=")
        wildcard = self.random() < (0.3 if equality else 0.02)
        return (
            relation
            + self.blank()
            + (release + ".*" if wildcard else self.version(release, 0.25 if equality else 0.02))
        )

    def range(self, release):
        return ("," + self.blank()).join(
            [self.clause(release), *(self.clause(self.release()) for _ in range(self.pick(0, 0, 1)))]
        )

    def comparison(self):
        name = self.choice(list(MARKER_VALUES))
        quote = self.choice("'\"")
        sides = [name, quote + self.choice(MARKER_VALUES[name]) + quote]
        relation = self.pick(
            *RELATIONS[:-2], " in ", " not in ", "~=" if name.startswith("python_") and "version" in name else "!="
        )
        return (self.blank() + relation + self.blank()).join(sides if self.random() < 0.8 else sides[::-1])

    def marker(self, depth=0):
        if depth == 3 or self.random() < 0.5:
            return self.comparison()
        joined = self.marker(depth + 1) + self.pick(" and ", " or ") + self.marker(depth + 1)
        return self.pick(joined, f"({self.blank()}{joined})")

    def name(self):
        return self.pick("torch", "Pillow", "ruamel.yaml", "flash_attn", "A-_.b", "x", "nvidia-cudnn-cu12", "2to3")

    def extras(self):
        return self.maybe(self.pick("[cuda12]", "[ and-cuda , dev ]", "[]", "[a,b_c]"))

    def requirement(self, release):
        versions = self.range(release)
        middle = self.pick(
            "", versions, versions, versions + ",", f"({versions})", "@ https://files.example/a.zip#x=1 "
        )
        marker = self.maybe(self.blank() + ";" + self.blank() + self.marker(), 0.5)
        return self.name() + self.blank() + self.extras() + self.blank() + middle + marker

    def wheel(self, release=None):
        version = re.sub(r"-(?=\d)", ".post", self.version(release)).replace("-", "_")
        tag = self.pick(
            "py3-none-any",
            "py2.py3-none-any",
            "cp311-cp311-win_amd64",
            "cp38-abi3-manylinux1_x86_64.manylinux_2_5_x86_64",
        )
        return f"{self.pick('torch', 'Flash_Attn', 'a.b')}-{version}{self.maybe('-1a')}-{tag}.whl"


def marker_truth(marker, facts):
    """ "unknown" where `packaging` reads a comparison but cannot make it."""
    try:
        return Marker(marker).evaluate(facts)
    except InvalidMarker:
        return None
    except (UndefinedComparison, UndefinedEnvironmentName):
        return "unknown"


def parts(name, extras, specifier, by_address, marker, candidates, facts):
    return {
        "name": canonicalize_name(name),
        "extras": f"[{','.join(sorted(extras))}]" if extras else "",
        "allows": [candidate for candidate in candidates if specifier.contains(candidate, prereleases=True)],
        "by_address": by_address,
        "applies": marker_truth(str(marker), facts) if marker else True,
    }


def requirement_case(text, candidates, facts):
    try:
        read = Requirement(text)
    except InvalidRequirement:
        return [text, candidates, facts], None
    return [text, candidates, facts], parts(
        read.name, read.extras, read.specifier, bool(read.url), read.marker, candidates, facts
    )


def installed_cases(distributions):
    """Every Requires-Dist line on two systems, against the installed versions and a few around them."""
    distributions = list(distributions)
    versions = sorted(
        {*(found.version for found in distributions), "0.1", "1.26.4", "2.0", "2.5.1+cu124", "12.4.127", "99"}
    )
    lines = sorted({line for found in distributions for line in found.requires or []})
    return [requirement_case(line, versions, facts) for line in lines for facts in (LINUX, WINDOWS | {"extra": "dev"})]


def assert_agreement(build_folder, scratch, kind, cases):
    """Has tests/python/oracle_test.cpp answer each `(input, expected)`."""
    path = scratch / "cases.json"
    path.write_text(json.dumps({"kind": kind, "cases": cases}))
    program = next(
        found for found in (build_folder / "cudafit_tests", build_folder / "tests/cudafit_tests") if found.exists()
    )
    done = subprocess.run(
        [program, "--gtest_filter=PythonOracle.*"],
        env=os.environ | {"CUDAFIT_PYTHON_CASES": str(path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, f"{done.stdout.count('Failure')} differ:\n{done.stdout[:6000]}{done.stderr}"
    assert "[  PASSED  ] 1 test" in done.stdout
