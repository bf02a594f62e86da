"""A limit in a sentence is an argument, so that it follows the tables."""

import re
from pathlib import Path

import tomli

MESSAGES = Path(__file__).parents[2] / "data/messages"
VERSION = re.compile(
    r"(?<![\w.}])\d+\.(?:\d|x\b)|\b(?:CUDA|cuDNN|driver|branch|glibc|GCC|gcc|JetPack|torch) ?\d|\b\d{3} or",
    re.ASCII,
)
# What follows these words shows how to write a value, and limits nothing.
EXAMPLE = re.compile(r"(?:such as|as in|like):? .*?(?:[.:] |$)")
# Facts that no table holds and no release can change.
SETTLED = {
    "libraries.install-libomp": "one release of torch was packed wrongly",
    "reasons.library-missing--fbgemm": "the same release",
    "reasons.library-missing--fbgemm-fix": "the same release",
    "libraries.python-ignores-path": "when Python changed its search for DLLs",
    "lookups.term-compute-capability": "teaches by an example",
    "lookups.term-speed": "the first GPUs with tensor cores",
    "plan.caution-lite": "when mmcv-full became mmcv",
    "plan.wsl-before-pascal": "the first GPUs that WSL2 takes",
}


def numbered():
    # Each sentence of changes.toml tells of one past release.
    for path in set(MESSAGES.glob("*.toml")) - {MESSAGES / "changes.toml"}:
        for name, message in tomli.loads(path.read_text()).items():
            if VERSION.search(EXAMPLE.sub("", message["en"])):
                yield f"{path.stem}.{name}"


def test_no_sentence_has_a_version_but_the_settled_ones():
    assert sorted(numbered()) == sorted(SETTLED)
