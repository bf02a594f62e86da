"""scripts/update_tables.py, against an index on loopback."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from support.binaries import build, fatbin

ROOT = Path(__file__).parents[2]
LINUX = "cp310-abi3-manylinux_2_28_x86_64"
ENGINE = '[tied.engine]\ncode = ["engine/_C.so"]\n'


class Tables:
    """A copy of data/, and the script that keeps it. No run has the cache of another."""

    def __init__(self, folder, server, program):
        self.folder, self.index, self.program = folder, server, program
        self.data = Path(shutil.copytree(ROOT / "data/builds", folder / "data/builds")).parent
        shutil.copy(ROOT / "data/date.txt", self.data)

    def library(self, targets, cuda=124, text=""):
        path = self.folder / f"{targets}{cuda}{text}.so".replace(" ", "")
        if not path.exists():
            build(path, code=fatbin(targets, cuda=cuda), source=f'const char* text = "{text}";')
        return path.read_bytes()

    def add(self, name, version, targets, requires=(), **options):
        files = {f"{name}/_C.so": self.library(targets, **options)}
        return self.index.add(name, version, tag=LINUX, requires=requires, files=files)

    def update(self, listing, status=0):
        (self.folder / "packages.toml").write_text(listing)
        shutil.rmtree(self.folder / "cache", ignore_errors=True)
        self.index.requests.clear()
        options = {"index": self.index.simple, "list": self.folder / "packages.toml", "data": self.data}
        options |= {"cudafit": self.program, "cache": self.folder / "cache"}
        command = [sys.executable, "-B", ROOT / "scripts/update_tables.py"]
        command += [f"--{name}={value}" for name, value in options.items()]
        done = subprocess.run(command, env=os.environ | self.index.env, capture_output=True, text=True, check=False)
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
        return done

    def lines(self, table, start=""):
        text = (self.data / f"builds/{table}.tsv").read_text().replace("\t", "|")
        return [line for line in text.splitlines() if line.startswith(start)]

    def versions_read(self):
        return [name.split("-")[1] for name in self.index.wheels_fetched()]

    def pages_asked(self):
        return {Path(request.path).name for request in self.index.asked_for("/simple/")}


@pytest.fixture
def tables(tmp_path, index, cudafit):
    return Tables(tmp_path, index, cudafit.path)


def test_a_new_release_gives_a_new_row_and_a_rerun_nothing(tables, cudafit):
    listing = ENGINE + 'caveats = [{ versions = "<2", requires = "transformers<5", source = "unverified" }]'
    others = tables.lines("tied")
    tables.add("engine", "1.0", "sm_70 sm_80 compute_80", ["torch==2.4", "transformers>=4.40", "unlisted"])
    tables.add("engine", "1.1rc1", "sm_80", ["torch==2.4.0"])
    tables.add("engine", "1.2", "sm_80", ["torch>=2"])
    tables.index.add("unlisted", "1.0")
    tables.update(listing)
    first = "engine|1.0|linux|>=3.10|2.28|12|7.0 8.0+PTX|2.4.0|transformers>=4.40,<5|pypi wheel unverified"
    assert tables.lines("tied", "engine|") == [first]
    assert tables.pages_asked() == {"engine"}

    assert tables.update(listing).stdout == ""
    assert tables.versions_read() == []

    tables.add("engine", "2.0", "sm_90a", ["torch==2.11.0", 'torch==2.9.0; sys_platform == "darwin"'], cuda=118)
    tables.update(listing)
    added = [line for line in tables.lines("tied") if line not in others]
    assert added == [first, "engine|2.0|linux|>=3.10|2.28|11|9.0a|2.11.0||pypi wheel"]
    assert set(others) < set(tables.lines("tied"))
    assert tables.versions_read() == ["2.0"]
    assert cudafit("--version", "--data", tables.data).status == 0


def test_finds_the_release_that_changes_the_targets_and_marks_what_it_passed_over(tables):
    for minor in range(9):
        tables.add("engine", f"1.{minor}", "sm_70" if minor < 6 else "sm_80", ["torch==2.4.0"])
    tables.update(ENGINE)
    rows = [line.split("|") for line in tables.lines("tied", "engine|")]
    assert [row[6] for row in rows] == ["7.0"] * 6 + ["8.0"] * 3
    assert [row[1] for row in rows if "inherited" not in row[9]] == tables.versions_read()
    assert tables.versions_read() == ["1.0", "1.4", "1.5", "1.6", "1.8"]
    assert tables.update(ENGINE).stdout == ""


def test_takes_the_code_of_the_kernel_package_from_a_server_without_ranges_or_metadata(tables):
    tables.add("kernels", "0.3", "sm_89")
    for version, kernels in [("1.0", "0.3"), ("1.1", "0.4")]:
        tables.index.add("server", version, requires=['torch==2.8.0; extra == "gpu"', f"kernels=={kernels}"])
    tables.index.faults.ranges = False
    for metadata in tables.index.files.glob("*.metadata"):
        metadata.unlink()
    done = tables.update('[tied.server]\ncode = ["*/_C.so"]\ncode_in = ["kernels"]\nextra = "gpu"')
    assert tables.lines("tied", "server|") == ["server|1.0|linux||2.28|12|8.9|2.8.0||pypi wheel"]
    assert "server 1.1 is left out: the index has no kernels==0.4" in done.stderr


def test_a_gpu_wheel_has_a_row_where_it_changes_and_at_its_newest(tables):
    listing = '[gpu_wheels]\nfast = { code = ["fast/_C.so"] }'
    tables.add("fast", "1.0", "sm_60", cuda=118)
    for version in ("2.0", "2.1", "2.2"):
        tables.add("fast", version, "sm_70", text="libcublas.so.12")
    tables.update(listing)
    rows = ["fast|1.0|linux|11||6.0|bundled|pypi wheel", "fast|2.0|linux|12||7.0|toolkit|pypi wheel"]
    assert tables.lines("gpu_wheels", "fast|") == [*rows, rows[1].replace("2.0", "2.2")]
    assert tables.update(listing).stdout == ""

    tables.add("fast", "2.3", "sm_70", ["nvidia-cublas-cu12"], text="libcublas.so.12")
    tables.update(listing)
    assert tables.lines("gpu_wheels", "fast|") == [*rows, "fast|2.3|linux|12||7.0|ranged|pypi wheel"]
    assert tables.versions_read() == ["2.3"]


def test_a_neighbour_needs_what_all_its_releases_bring_through_listed_packages(tables):
    for name, version, requires in [
        ("models", "1.0", ["torchvision", "jax"]),
        ("models", "2.0", ["torchvision", "app"]),
        ("app", "1.0", ["Models", "unlisted", 'xformers; sys_platform == "linux"']),
        ("text", "1.0", ['torch; extra == "torch"', 'jax; extra == "dev"']),
        ("trainer", "1.0", ["text[torch]"]),
        ("unlisted", "1.0", ["jax"]),
    ]:
        tables.index.add(name, version, requires=requires)
    with tarfile.open(tables.index.files / "speech-1.0.tar.gz", "w:gz") as archive:
        member, content = tarfile.TarInfo("speech-1.0/speech.egg-info/requires.txt"), b"torch\n\n[dev]\njax\n"
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    (tables.index.folder / "simple/speech").write_text('<a href="../../files/speech-1.0.tar.gz">speech</a>')
    by_hand = [line for line in tables.lines("neighbours") if "|on-torch|" not in line]
    tables.update("""[neighbours]
        families = ["torch", "torchvision", "xformers", "jax"]
        packages = ["app", "models", "speech", "text[torch]", "trainer"]""")
    assert [line for line in tables.lines("neighbours") if line not in by_hand] == [
        "text|torch|on-torch|torch|pypi wheel",
        "app models||on-torch|torch torchvision|pypi wheel",
        "speech trainer||on-torch|torch|pypi wheel",
    ]
    assert set(by_hand) < set(tables.lines("neighbours"))
    assert tables.pages_asked() == {"app", "models", "speech", "text", "trainer"}


def test_adds_the_companions_of_a_new_torch_and_checks_the_old_rows(tables):
    with (tables.data / "builds/torch.tsv").open("a") as table:
        table.write("9.0.0\tcu130\tlinux\t13.0\n")
    tables.index.add("torch", "9.0.0", requires=["triton==8.1.0"])
    tables.index.add("triton-windows", "8.1.0.post3")
    tables.index.add("torchvision", "0.19.0", requires=["torch==2.4.1"])
    tables.index.add("torchvision", "7.0.0", tag="cp312-cp312-linux_x86_64", requires=["torch==9.0.0"])
    tables.index.add("torchvision", "7.1.0", requires=["torch==9.1.0"])
    tables.index.add("torchaudio", "8.0.0", requires=["torch>=8"])
    done = tables.update("[checked]\ntorch = {}\ntorchvision = {}\ntorchaudio = {}\ntriton-windows = {}", status=1)
    assert done.stderr == "error: torchvision 0.19.0 is listed for torch 2.4.0, but asks for torch==2.4.1\n"
    assert tables.lines("torch_companions")[-1] == "9.0.0|7.0.0|8.0.0|3.12||>=8||8.1.0|8.1|sourced|wheel pypi"


def test_adds_a_new_xformers_and_checks_the_old_rows(tables):
    path = tables.data / "builds/xformers.tsv"
    header, *rows = path.read_text().splitlines(keepends=True)
    path.write_text(header + next(row for row in rows if row.startswith("0.0.20\tcu118\tlinux")))
    tables.add("xformers", "0.0.20", "sm_80", ["torch==2.0.0"])
    tables.add("xformers", "0.1.0", "sm_80", ["torch==2.6.0"])
    done = tables.update('[checked]\nxformers = { code = ["xformers/_C.so"] }', status=1)
    assert "xformers 0.0.20 for linux is listed for torch==2.0.1, but asks for torch==2.0.0" in done.stderr
    added = tables.lines("xformers")[-1]
    assert added.startswith("0.1.0|cu124|linux|12.4||3.10-3.")
    assert added.endswith("|8.0|2.28||none|xformers||pypi|==2.6.0|binary||wheel pypi")


def test_a_package_that_cannot_be_read_keeps_its_rows_and_the_others_go_on(tables):
    before = tables.lines("tied", "vllm|")
    tables.add("engine", "1.0", "sm_80", ["torch==2.4.0"])
    cut = tables.add("broken", "1.0", "sm_80", ["torch==2.4.0"])
    cut.write_bytes(cut.read_bytes()[:500])
    done = tables.update('[tied.vllm]\n[tied.broken]\ncode = ["*.so"]\n' + ENGINE, status=1)
    assert "error: vllm: " in done.stderr and "error: broken: " in done.stderr
    assert tables.lines("tied", "vllm|") == before
    assert not tables.lines("tied", "broken|") and tables.lines("tied", "engine|")
