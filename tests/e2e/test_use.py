"""`exec` and `use`, in real shells."""

import json
import os
import pty
import subprocess

import pytest
from support import fake_driver, real_packages, redist

SHELLS = ["bash", "zsh", "fish", pytest.param("powershell", marks=pytest.mark.full)]
PROFILES = {
    "bash": ".bashrc",
    "zsh": ".zshrc",
    "fish": ".config/fish/config.fish",
    "powershell": ".config/powershell/profile.ps1",
}
IN_PLACE = {
    "fish": "cudafit use {} | source",
    "powershell": "cudafit use {} | Invoke-Expression",
    "bash": 'eval "$(cudafit use {})"',
    "zsh": 'eval "$(cudafit use {})"',
}


@pytest.fixture
def toolkits(store, cudafit, mirror, tmp_path):
    """12.4 in a store with an awkward name, and 11.8 installed otherwise and on the paths."""
    store.folder = tmp_path / 'it\'s $(touch pwned) `x` "中文" [a]*'
    cudafit.env["CUDAFIT_HOME"] = str(store.folder)
    redist.add_toolkit(mirror.folder, "12.4.1")
    store.must_install("cuda", "12.4")
    theirs = redist.write_tree(cudafit.home / "cuda-11.8", redist.compiler_files("11.8") | redist.runtime_files("11.8"))
    cudafit.env["PATH"] = f"{theirs}/bin:{cudafit.path.parent}:/usr/bin:/bin"
    cudafit.env["LD_LIBRARY_PATH"] = f"{theirs}/lib:/opt/mine:{theirs}/lib/stubs:{theirs}/compat"
    return store.toolkit("12.4.1"), theirs


def variables_in(text):
    return dict(entry.split("=", 1) for entry in text.split("\0") if "=" in entry)


def run_shell(cudafit, shell, script, profile=False, env=None):
    """Returns the variables that a program started after `script` gets."""
    variables = cudafit.env | (env or {})
    if shell == "powershell":
        prefix = real_packages.conda_prefix("powershell", ["powershell"])
        command = [prefix / "bin/pwsh", *([] if profile else ["-NoProfile"]), "-Command"]
        variables |= {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "POWERSHELL_TELEMETRY_OPTOUT": "1"}
        variables |= {"POWERSHELL_UPDATECHECK": "Off"}
    else:
        command = [shell, "-ic" if profile and shell != "fish" else "-c"]
    script += "\ncp /proc/self/environ seen"
    options = {"env": variables, "cwd": cudafit.home, "stdin": subprocess.DEVNULL, "start_new_session": True}
    subprocess.run([*command, script], check=True, capture_output=True, **options)
    assert not (cudafit.home / "pwned").exists()
    seen = variables_in((cudafit.home / "seen").read_text())
    (cudafit.home / "seen").unlink()
    return seen


def first_nvcc(variables):
    return next(folder for folder in variables["PATH"].split(":") if os.path.exists(f"{folder}/nvcc"))


def test_exec_sets_the_variables_and_takes_other_toolkits_off(cudafit, toolkits):
    ours, theirs = toolkits
    extra = {"CUDACXX": f"{theirs}/bin/nvcc", "CPATH": f"{theirs}/include"}
    seen = variables_in(cudafit("exec", "12.4", "--", "env", "-0", env=extra).out)
    assert seen["CUDA_HOME"] == seen["CUDA_PATH"] == str(ours)
    assert seen["PATH"] == f"{ours}/bin:{cudafit.path.parent}:/usr/bin:/bin"
    assert seen["LD_LIBRARY_PATH"] == f"/opt/mine:{theirs}/compat"
    assert seen["CUDACXX"] == f"{ours}/bin/nvcc" and "CPATH" not in seen
    assert "stubs" not in json.dumps(seen)


def test_exec_passes_on_arguments_input_and_status(cudafit, toolkits):
    run = cudafit("exec", "12", "--", "sh", "-c", 'cat; echo "$1"; exit 7', "sh", "--json $HOME", stdin="in ")
    assert (run.status, run.out) == (7, "in --json $HOME\n")
    assert cudafit("exec", "12.4", "--", "no-such-program").status == 127
    missing = cudafit("exec", "9.9", "--", "true")
    assert missing.status == 2 and "cudafit install cuda 9.9" in missing.err


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("env", {**redist.compiler_files("12.1"), "conda-meta/history": ""}),
        ("usr/local", redist.compiler_files("12.1")),
        ("tools", {"bin/nvcc": "a wrapper"}),
        ("projects/cuda", {"bin/mine": ""}),
    ],
)
def test_a_folder_that_serves_other_software_too_stays_on_path(cudafit, toolkits, name, files):
    shared = redist.write_tree(cudafit.home / name, files)
    path = f"{shared}/bin:/usr/local/cuda-0.1/bin:/usr/bin"
    seen = variables_in(cudafit("exec", "12.4", "--", "env", "-0", env={"PATH": path}).out)
    assert seen["PATH"] == f"{toolkits[0]}/bin:{shared}/bin:/usr/bin"


def test_a_wheels_library_is_not_shadowed_and_the_toolkits_is_found(store, cudafit, mirror, tmp_path):
    """With the real linker and loader."""
    redist.add_toolkit(mirror.folder, "12.4.1")
    store.must_install("cuda", "12.4")
    lib = store.toolkit("12.4.1") / "lib"
    wheel = redist.write_tree(tmp_path / "wheel", {"main.c": "int which(void); int main(void) { return which(); }"})

    def gcc(*arguments, source=b""):
        subprocess.run(["gcc", *arguments], input=source, cwd=wheel, check=True)

    for folder, number in ((wheel, 1), (lib, 2)):
        source = f"int which(void) {{ return {number}; }}".encode()
        gcc("-shared", "-xc", "-", "-o", folder / "libnvJitLink.so", source=source)
    gcc("-shared", "-fPIC", "main.c", "-o", "libtorch.so", "-L.", "-lnvJitLink", "-Wl,-rpath,$ORIGIN")
    gcc("-o", "python", "-L.", "-ltorch", "-Wl,-rpath,$ORIGIN")
    gcc("main.c", "-o", "prebuilt", "-L.", "-lnvJitLink")
    assert cudafit("exec", "12.4", "--", wheel / "python").status == 1
    assert cudafit("exec", "12.4", "--libraries", "--", wheel / "python").status == 2
    assert cudafit("exec", "12.4", "--", wheel / "prebuilt").status == 2
    cudafit("exec", "12.4", "--", "gcc", "main.c", "-o", "built", "-L", lib, "-lnvJitLink", cwd=wheel)
    assert subprocess.run([wheel / "built"], check=False).returncode == 2


@pytest.mark.parametrize(
    "saved", [b"11.8", b"\xef\xbb\xbf11.8 \r\n", "11.8\r\n".encode("utf-16"), "# 版本\n\ncuda-11.8\n".encode("gbk")]
)
def test_a_project_pins_its_toolkit(cudafit, toolkits, saved):
    project = redist.write_tree(cudafit.home / "project", {".cuda-version": saved, "src/deep/file": ""})
    assert "release 11.8" in cudafit("exec", "--", "nvcc", cwd=project / "src/deep").out
    assert "release 12.4" in cudafit("exec", "12.4", "--", "nvcc", cwd=project).out


def test_pins_are_written_and_bad_ones_are_named(cudafit, toolkits):
    assert cudafit("use", "12", "--pin").status == 0
    assert (cudafit.home / ".cuda-version").read_text() == "12.4\n"
    for text in ("9.9", "../cuda-11.8", ""):
        (cudafit.home / ".cuda-version").write_text(text)
        run = cudafit("exec", "--", "true")
        assert run.status == 2 and ".cuda-version" in run.err


@pytest.mark.parametrize("shell", SHELLS)
def test_use_switches_the_running_shell_back_and_forth(cudafit, toolkits, shell):
    ours, theirs = toolkits
    script = "\n".join(IN_PLACE[shell].format(version) for version in ("12.4", "11.8", "12.4", "12.4"))
    seen = run_shell(cudafit, shell, script)
    assert seen["CUDA_HOME"] == seen["CUDA_PATH"] == str(ours)
    assert seen["PATH"].split(":").count(f"{ours}/bin") == 1 and str(theirs) not in seen["PATH"]
    assert seen["LD_LIBRARY_PATH"] == f"/opt/mine:{theirs}/compat"
    assert seen["LD_RUN_PATH"].count("/lib") == 1


def test_use_switches_to_a_toolkit_that_does_not_fit_and_warns_aside(cudafit, toolkits):
    blackwell = fake_driver.env(gpus=[{"name": "NVIDIA GeForce RTX 5090", "cc": "12.0"}], driver="580.95.05")
    warned = cudafit("use", "12.4", env=blackwell)
    assert warned.status == 0 and "warning[toolkit-too-old-for-gpu]" in warned.err
    assert "CUDA_HOME" in warned.out
    elsewhere = cudafit("use", "12.4", "--gpu", "A100", env=blackwell)
    assert (elsewhere.status, elsewhere.out, elsewhere.err) == (0, warned.out, "")


@pytest.mark.parametrize("shell", SHELLS[:3])
def test_use_on_a_terminal_opens_a_shell_that_outranks_the_profile(cudafit, toolkits, shell):
    ours, theirs = toolkits
    own_line = (
        f"set -x PATH {theirs}/bin $PATH; set -x MINE 1"
        if shell == "fish"
        else f"export PATH={theirs}/bin:$PATH MINE=1"
    )
    redist.write_tree(cudafit.home, {PROFILES[shell]: own_line + "\n"})
    (cudafit.home / ".local/share/fish/generated_completions").mkdir(parents=True)
    typed, terminal = pty.openpty()
    os.write(typed, b"cp /proc/self/environ seen; exit\n")
    options = {"stdin": terminal, "stdout": terminal, "stderr": terminal, "cwd": cudafit.home, "timeout": 60}
    command = ["setsid", "--ctty", "--wait", cudafit.path, "use", "12.4", "--shell", shell]
    subprocess.run(command, env=cudafit.env | {"TERM": "dumb"}, check=True, **options)
    os.close(typed)
    os.close(terminal)
    seen = variables_in((cudafit.home / "seen").read_text())
    assert (first_nvcc(seen), seen["MINE"]) == (f"{ours}/bin", "1")
    assert "ZDOTDIR" not in seen


@pytest.mark.parametrize("shell", SHELLS)
def test_the_default_holds_in_new_shells_until_undone(cudafit, toolkits, shell):
    ours, theirs = toolkits
    profile = redist.write_tree(cudafit.home, {PROFILES[shell]: "# mine\n"}) / PROFILES[shell]
    for version in ("11.8", "12.4"):
        assert cudafit("use", version, "--default", "--shell", shell).status == 0
    assert profile.read_text().count(">>> cudafit") == 1
    seen = run_shell(cudafit, shell, "", profile=True, env={"PATH": "/opt/later:" + cudafit.env["PATH"]})
    assert seen["CUDA_HOME"] == str(ours) and seen["PATH"].startswith(f"{ours}/bin:")
    assert "/opt/later" in seen["PATH"] and str(theirs) not in seen["PATH"]
    assert seen["LD_LIBRARY_PATH"] == f"/opt/mine:{theirs}/compat"
    switched = run_shell(cudafit, shell, "", profile=True, env={"CUDAFIT_TOOLKIT": str(theirs)})
    assert first_nvcc(switched) == f"{theirs}/bin"
    assert cudafit("use", "--default", "--undo").status == 0
    assert profile.read_text() == "# mine\n"


def test_a_linked_profile_stays_a_link_and_removal_undoes_the_default(cudafit, toolkits):
    dotfile = (
        redist.write_tree(cudafit.home, {"dotfiles/bashrc": "alias a=b", ".bashrc": redist.Link("dotfiles/bashrc")})
        / "dotfiles/bashrc"
    )
    dotfile.chmod(0o600)
    cudafit("use", "12.4", "--default")
    assert "CUDA_HOME" in dotfile.read_text() and (cudafit.home / ".bashrc").is_symlink()
    assert [one["version"] for one in cudafit("list", "--json").json["toolkits"] if one["default"]] == ["12.4.1"]
    assert cudafit("remove", "12.4").status == 0
    assert (dotfile.read_text(), dotfile.stat().st_mode & 0o777) == ("alias a=b", 0o600)
