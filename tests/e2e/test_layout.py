"""scripts/check_layout.py, the step of scripts/lint that keeps src/core pure."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def check_layout(root, *libraries):
    command = [sys.executable, ROOT / "scripts/check_layout.py", root, *libraries]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture
def rule(tmp_path):
    """A source file of core/check, in a project with our folders."""
    (tmp_path / "CMakeLists.txt").write_text((ROOT / "CMakeLists.txt").read_text())
    (tmp_path / "src/core/check").mkdir(parents=True)
    return tmp_path / "src/core/check/rule.cpp"


def test_the_sources_pass():
    done = check_layout(ROOT)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    "header", ["<filesystem>", "<thread>", "<chrono>", "<unistd.h>", '"system/files.hpp"', '"core/../system/files.hpp"']
)
def test_an_impure_include_is_named_with_its_line(tmp_path, rule, header):
    rule.write_text(f'#include "core/model/snapshot.hpp"\n#include {header}\n')
    done = check_layout(tmp_path)
    assert (done.returncode, done.stderr) == (1, f"src/core/check/rule.cpp:2: core/ may not include {header[1:-1]}\n")


def test_a_folder_may_not_reach_one_above_it(tmp_path, rule):
    rule.write_text('#include "core/report/document.hpp"\n')
    done = check_layout(tmp_path)
    assert done.returncode == 1 and "does not let core/check use core/report" in done.stderr


@pytest.mark.parametrize(
    ("call", "symbol"),
    [
        ('std::getenv("PATH") != nullptr', "getenv"),
        ('std::system("true")', "system"),
        ("std::chrono::system_clock::now().time_since_epoch().count()", "std::chrono"),
        ("cudafit::is_file()", "cudafit::is_file"),
        ('std::strtol("1", nullptr, 10)', None),
    ],
)
def test_what_allowed_headers_let_in_is_caught_by_its_symbol(tmp_path, rule, call, symbol):
    start = "#include <cstdlib>\n#include <mutex>\nnamespace cudafit { bool is_file(); }\n"
    rule.write_text(f"{start}long answer() {{ return {call}; }}\n")
    subprocess.run(["g++", "-c", rule, "-o", tmp_path / "rule.o"], check=True)
    done = check_layout(tmp_path, tmp_path / "rule.o")
    assert done.returncode == (1 if symbol else 0)
    assert f"rule.o: core/ may not use {symbol}" in done.stderr if symbol else not done.stderr
