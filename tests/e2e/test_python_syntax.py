"""src/core/python against `packaging` and pip's own parsers."""

import importlib.metadata
import os
from urllib.parse import quote

import pytest
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import InvalidVersion, Version
from pip._internal.exceptions import PipError
from pip._internal.req import req_file
from pip._internal.req.constructors import parse_req_from_line
from support import layouts, python_syntax, real_packages
from support.python_syntax import LINUX, WINDOWS, Draw, marker_truth


@pytest.fixture
def draw():
    return Draw(int(os.environ.get("CUDAFIT_SEED", "1")))


@pytest.fixture
def agree(build_folder, tmp_path):
    def check(kind, cases, refusals=True):
        refused = sum(expected is None for _, expected in cases)
        assert not refusals or len(cases) / 50 < refused < len(cases) / 2
        python_syntax.assert_agreement(build_folder, tmp_path, kind, cases)

    return check


def test_versions(draw, agree):
    def case():
        release = draw.release()
        texts = [draw.mistyped(draw.version(release)), draw.choice(draw.near(release))]
        try:
            left, right = map(Version, texts)
        except InvalidVersion:
            return texts, None
        return texts, (left > right) - (left < right)

    agree("order", [case() for _ in range(3000)])


def test_specifiers(draw, agree):
    def case():
        release = draw.release()
        text, candidates = draw.mistyped(draw.range(release)), draw.near(release)
        try:
            specifiers = SpecifierSet(text)
        except InvalidSpecifier:
            return [text, candidates], None
        return [text, candidates], [version for version in candidates if specifiers.contains(version, prereleases=True)]

    agree("range", [case() for _ in range(3000)])


def test_markers(draw, agree):
    inputs = [[draw.mistyped(draw.marker()), draw.pick(LINUX, WINDOWS)] for _ in range(3000)]
    cases = [(given, marker_truth(*given)) for given in inputs]
    agree("marker", [case for case in cases if case[1] != "unknown"])


def test_a_comparison_is_unknown_exactly_where_the_patch_release_decides(agree):
    def case(marker):
        truths = {marker_truth(marker, LINUX | {"python_full_version": f"3.11.{patch}"}) for patch in range(8)}
        return [marker, {"python_full_version": "3.11"}], truths.pop() if len(truths) == 1 else "unknown"

    relations = ["==", "!=", "<", "<=", ">", ">=", "~="]
    markers = [f"python_full_version {relation} '{value}'" for relation in relations for value in python_syntax.PYTHONS]
    markers += [f"'{value}' {relation} python_full_version" for relation in relations for value in ("3.11.2", "3.9")]
    agree("marker", [case(marker) for marker in markers], refusals=False)


def test_requirements(draw, agree):
    def case():
        release = draw.release()
        text = draw.mistyped(draw.requirement(release))
        return python_syntax.requirement_case(text, draw.near(release), draw.pick(LINUX, WINDOWS))

    cases = [case() for _ in range(3000)]
    agree("requirement", [(given, read) for given, read in cases if not read or read["applies"] != "unknown"])


def test_the_requirements_of_this_environment(agree):
    cases = python_syntax.installed_cases(importlib.metadata.distributions())
    assert len(cases) > 40
    agree("requirement", cases, refusals=False)


@pytest.mark.full
@pytest.mark.parametrize("name", real_packages.ENVIRONMENTS)
def test_the_requirements_of_real_gpu_environments(agree, name):
    site = real_packages.site_packages(real_packages.get(name))
    agree(
        "requirement", python_syntax.installed_cases(importlib.metadata.distributions(path=[str(site)])), refusals=False
    )


def test_wheel_names(draw, agree):
    def case():
        text = draw.wheel()
        text = draw.pick(text, text, text.replace("-", draw.pick("", "_", "--", "-x-"), 1), text[:-1])
        try:
            name = parse_wheel_filename(text)[0]
        except InvalidWheelFilename:
            return [text], None
        return [text], [name, text.split("-")[1], *text.removesuffix(".whl").split("-")[-3:]]

    agree("wheel", [case() for _ in range(1000)])


def test_paths_and_addresses(draw, agree):
    def case():
        release = draw.release()
        wheel = draw.wheel(release)
        places = [
            wheel + draw.maybe("[a,b_c]"),
            f"./a b/{wheel}",
            f"https://files.example/a;b/{quote(wheel)}#sha256=00",
        ]
        places += [f"file:///w/{wheel}", "git+https://git.example/a.git@v1#egg=Some_Name", "../x.tar.gz"]
        text = draw.choice(places) + draw.maybe(" ; " + draw.comparison(), 0.5)
        given = [text, draw.near(release), LINUX]
        read = parse_req_from_line(text, None)
        name, specifier = (read.requirement.name, read.requirement.specifier) if read.requirement else ("", "")
        return given, python_syntax.parts(
            name, read.extras, SpecifierSet(str(specifier)), True, read.markers, *given[1:]
        )

    cases = [case() for _ in range(500)]
    agree("argument", [case for case in cases if case[1]["applies"] != "unknown"], refusals=False)


OPTION_FIELDS = {
    "index_url": "--index-url",
    "extra_index_urls": "--extra-index-url",
    "find_links": "--find-links",
    "trusted_hosts": "--trusted-host",
    "hashes": "--hash",
    "no_index": "--no-index",
    "pre": "--pre",
    "prefer_binary": "--prefer-binary",
}


def option_text(draw, names, value):
    name = draw.choice(names)
    joint = draw.pick(" ", "  ", "\t", "=" if name.startswith("--") else "")
    return name + joint + draw.pick(value, f'"{value}"', f"'{value} x'", value + "\\ y")


def line_of_options(draw):
    choices = [
        option_text(draw, ["-i", "--index-url", "--index", "--pypi-url"], "https://${ACCOUNT}@pypi.example/simple"),
        option_text(draw, ["--extra-index-url", "--extra-index"], "https://pypi.example/pytorch/simple#x"),
        option_text(draw, ["-f", "--find-links"], draw.pick("wheels", "https://files.example/${lower}.html")),
        option_text(draw, ["--trusted-host", "--trusted"], "pypi.example"),
        *("--no-index", "--pre", "--prefer-binary"),
    ]
    return " ".join(draw.sample(choices, draw.randint(1, 3))) + draw.maybe(
        draw.pick(" --no", " --upgrade", " -f", ' "'), 0.05
    )


def file_text(draw, nested):
    def line():
        hashes = draw.maybe(draw.pick(" ", " \\\n    ") + "--hash=sha256:00")
        requirement = draw.requirement(draw.release()).strip() + hashes
        editable = option_text(draw, ["-e", "--editable"], "./project")
        text = draw.pick(
            requirement, requirement, line_of_options(draw), editable, "", "# -r absent.txt \\", "to\\\nrch"
        )
        return draw.blank().replace("\t", "") + text + draw.maybe(draw.pick(" # 注释", "\t#", "  "))

    lines = [line() for _ in range(draw.randint(1, 6))]
    for path in nested:
        lines.insert(
            draw.randrange(len(lines) + 1), draw.pick("-r ", "-r", "--requirement=", "-c ", "--constraint ") + path
        )
    return "\n".join(lines).replace("\n", draw.pick("\n", "\r\n", "\r")) + draw.maybe("\n", 0.5)


def read_by_pip(path):
    """The entries, and each line's options as pip's line parser leaves them."""
    content = {"entries": [], "options": {}}
    try:
        lines = list(req_file.RequirementsFileParser(None, req_file.get_line_parser(None)).parse(str(path), False))
    except PipError:
        return None
    for line in lines:
        if entry := req_file.handle_line(line):
            content["entries"].append([entry.requirement.strip(), entry.is_editable, entry.constraint])
        for field, name in OPTION_FIELDS.items():
            value = getattr(line.opts, field)
            if isinstance(value, dict):
                value = [f"{kind}:{digest}" for kind, digests in value.items() for digest in digests]
            if value:
                values = value if isinstance(value, list) else ["" if value is True else value]
                content["options"].setdefault(name, []).extend(values)
    return content


def test_requirements_files(draw, agree, tmp_path, monkeypatch):
    monkeypatch.setenv("ACCOUNT", "me:secret")

    def case():
        texts = {"top.txt": file_text(draw, ["sub/a.txt"]), "sub/a.txt": file_text(draw, draw.pick([], ["../b.txt"]))}
        files = {str(tmp_path / name): text for name, text in (texts | {"b.txt": file_text(draw, [])}).items()}
        for path, text in files.items():
            layouts.write(tmp_path / path).write_bytes(text.encode())
        return [str(tmp_path / "top.txt"), files, {"ACCOUNT": "me:secret"}], read_by_pip(tmp_path / "top.txt")

    agree("file", [case() for _ in range(500)])
