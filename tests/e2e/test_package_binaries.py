"""`check` on small environments that are linked the way the frameworks' wheels are."""

import os
import shlex
import shutil

import pytest
from support import binaries, layouts
from support.binaries import Environment, build, fatbin, rpath, runpath

TORCH_TARGETS = "sm_75 sm_80 sm_86 sm_90"
WHEEL_FOLDERS = ":".join(f"$ORIGIN/../../nvidia/{name}/lib" for name in ("cudnn", "cusparse")) + ":$ORIGIN"
TORCH_FUNCTION = "_ZN3c104cuda9SetDeviceEa"


def calling(name):
    return f"void {name}(void); void use(void) {{ {name}(); }}"


def build_cudnn(folder, version):
    graph = build(folder / "libcudnn_graph.so.9", source=f"const int cudnn_graph_version = {version};")
    build(folder / "libcudnn_ops.so.9", code=fatbin(TORCH_TARGETS))
    for part in ("cnn", "heuristic", "engines_precompiled"):
        shutil.copy(graph, folder / f"libcudnn_{part}.so.9")
    return build(folder / "libcudnn.so.9", runpath("$ORIGIN"))


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    root = tmp_path_factory.mktemp("template")
    env = Environment(root / "env")
    site = env.site
    version = binaries.versioned(root, "libnvJitLink.so.12")
    jit = build(site / "nvidia/nvjitlink/lib/libnvJitLink.so.12", version, source="void jit_12_4(void) {}")
    build(root / "old-jit/libnvJitLink.so.12", version, source="void jit_12_1(void) {}")
    sparse = site / "nvidia/cusparse/lib/libcusparse.so.12"
    build(sparse, runpath("$ORIGIN/../../nvjitlink/lib"), source=calling("jit_12_4"), needs=[jit])
    cudnn = build_cudnn(site / "nvidia/cudnn/lib", 91002)
    build_cudnn(root / "old-cudnn", 90800)
    main = site / "torch/lib/libtorch_cuda.so"
    source = f"void {TORCH_FUNCTION}(void) {{}}"
    build(main, rpath(WHEEL_FOLDERS), code=fatbin(TORCH_TARGETS, 5), source=source, needs=[cudnn, sparse])
    build(site / "torch/_C.cpython-311-x86_64-linux-gnu.so", rpath("$ORIGIN/lib"), needs=[main])
    (site / "torch/version.py").write_text("__version__ = '2.5.1+cu124'\ncuda = '12.4'\n")
    for name, number in (("nvjitlink", "12.4.127"), ("cusparse", "12.3.1.170"), ("cudnn", "9.10.2.21")):
        env.record(f"nvidia-{name}-cu12", number, f"nvidia/{name}")
    env.record("torch", "2.5.1", "torch", requires=['nvidia-cudnn-cu12==9.10.2.21; platform_system == "Linux"'])
    return root


@pytest.fixture
def env(template, tmp_path):
    environment = Environment(tmp_path / "我的 env")
    shutil.copytree(template / "env/lib", environment.prefix / "lib", dirs_exist_ok=True)
    return environment


@pytest.fixture
def check(cudafit, env):
    def run(*options, gpu="9.0", **variables):
        return cudafit("check", "--python", env.prefix, "--gpu", gpu, "--driver", "580.95.05", *options, env=variables)

    return run


def errors(run):
    return [(finding["id"], finding["subject"]) for finding in run.findings("error")]


def add_extension(env, name, targets="sm_90", symbol=TORCH_FUNCTION):
    main = env.site / "torch/lib/libtorch_cuda.so"
    build(env.site / name / "_C.so", code=fatbin(targets), source=calling(symbol), needs=[main])
    env.record(name, "1.0", name)


def test_a_working_environment_is_clean(env, check):
    add_extension(env, "fastops")
    run = check("--json")
    assert (run.findings("error"), run.findings("warning")) == ([], [])


def test_an_extension_built_for_another_gpu(env, check):
    add_extension(env, "fastops", targets="sm_80")
    assert errors(check("--json")) == [("gpu-too-new-for-build", "fastops")]
    assert "TORCH_CUDA_ARCH_LIST=9.0" in check().out
    assert errors(check("--json", gpu="8.6")) == []


def test_an_extension_built_for_another_torch(env, check):
    add_extension(env, "fastops", symbol="_ZN3c104cuda9SetDeviceEi")
    assert errors(check("--json")) == [("extension-abi-mismatch", "fastops")]


def test_an_older_nvjitlink_on_the_path_breaks_only_a_torch_that_does_not_preload(env, template, check):
    assert errors(check("--json", LD_LIBRARY_PATH=template / "old-jit")) == [("library-shadowed", "torch")]
    assert "unset LD_LIBRARY_PATH" in check(LD_LIBRARY_PATH=template / "old-jit").out
    shutil.rmtree(env.site / "torch-2.5.1.dist-info")
    (env.site / "torch/version.py").write_text("__version__ = '2.6.0+cu124'\ncuda = '12.4'\n")
    env.record("torch", "2.6.0", "torch")
    assert errors(check("--json", LD_LIBRARY_PATH=template / "old-jit")) == []


def test_another_cudnn_on_the_path_loses_to_rpath_but_its_parts_win(template, check, tmp_path):
    shutil.copy(template / "old-cudnn/libcudnn.so.9", tmp_path)
    assert errors(check("--json", LD_LIBRARY_PATH=tmp_path)) == []
    assert errors(check("--json", LD_LIBRARY_PATH=template / "old-cudnn")) == [("library-shadowed", "torch")]


def test_a_deleted_cudnn(env, template, check):
    shutil.rmtree(env.site / "nvidia/cudnn")
    if binaries.ldd(env.site / "torch/lib/libtorch_cuda.so")["libcudnn.so.9"] is None:
        assert errors(check("--json")) == [("library-missing", "torch")]
    assert errors(check("--json", LD_LIBRARY_PATH=template / "old-cudnn")) == [("cudnn-version-mismatch", "torch")]
    assert "nvidia-cudnn-cu12==9.10.2.21" in check(LD_LIBRARY_PATH=template / "old-cudnn").out


def test_a_cut_library_is_told_once_with_its_package(env, check):
    os.truncate(env.site / "nvidia/cusparse/lib/libcusparse.so.12", 6000)
    assert errors(check("--json")) == [("library-corrupt", "torch")]
    assert "--force-reinstall --no-deps --no-cache-dir nvidia-cusparse-cu12==12.3.1.170" in check().out


def test_a_saved_snapshot_gives_the_same_findings(cudafit, env, template, check, tmp_path):
    variables = {"LD_LIBRARY_PATH": template / "old-jit"}
    (tmp_path / "saved.json").write_text(cudafit("snapshot", "--python", env.prefix, env=variables).out)
    elsewhere = cudafit("check", "--from", tmp_path / "saved.json", "--gpu", "6.1", "--driver", "580.95.05", "--json")
    assert errors(elsewhere) == errors(check("--json", gpu="6.1", **variables))
    assert {"library-shadowed", "gpu-too-old-for-build"} == set(elsewhere.ids("error"))


def test_optional_parts_raise_no_alarm(env, check, tmp_path):
    old, mpi = (build(tmp_path / "gone" / name) for name in ("libcudart.so.11.0", "libmpi.so.40"))
    build(env.site / "quant/libquant_cpu.so")
    build(env.site / "quant/libquant_cuda118.so", code=fatbin("sm_75", cuda=118), needs=[old])
    build(env.site / "quant/libquant_cuda124.so", code=fatbin("sm_90"), needs=[mpi])
    (env.site / "quant/tests").mkdir()
    (env.site / "quant/tests/broken.so").write_bytes(old.read_bytes()[:100])
    env.record("quant", "1.0", "quant")
    assert [finding for finding in check("--json").findings() if finding["subject"] == "quant"] == []


def test_an_unknown_package_that_cannot_find_its_runtime(env, check, tmp_path):
    runtime = build(tmp_path / "gone/libcudart.so.11.0")
    build(env.site / "solver/core.cpython-311-x86_64-linux-gnu.so", code=fatbin("sm_90", cuda=118), needs=[runtime])
    env.record("solver", "1.0", "solver")
    assert errors(check("--json")) == [("library-missing", "solver")]
    assert errors(check("--json", LD_LIBRARY_PATH=tmp_path / "gone")) == []


def variable_fix(run):
    (fix,) = run.findings("error")[0]["fixes"]
    name, _, value = shlex.split(fix["commands"][0])[1].partition("=")
    return {name: value}


def test_a_folder_that_another_package_needs_stays_on_the_path(env, template, check, tmp_path):
    folder = shutil.copytree(template / "old-jit", tmp_path / "cuda")
    runtime = build(folder / "libcudart.so.11.0")
    build(env.site / "solver/core.cpython-311-x86_64-linux-gnu.so", code=fatbin("sm_90", cuda=118), needs=[runtime])
    env.record("solver", "1.0", "solver")
    broken = check("--json", LD_LIBRARY_PATH=folder)
    assert errors(broken) == [("library-shadowed", "torch")]
    assert errors(check("--json")) == [("library-missing", "solver")]
    assert errors(check("--json", **variable_fix(broken))) == []


def test_the_folder_that_a_fix_adds_to_the_path_cures_the_fault(env, check, tmp_path):
    runtime = build(tmp_path / "cuda/lib64/libcudart.so.11.0")
    build(env.site / "solver/core.cpython-311-x86_64-linux-gnu.so", code=fatbin("sm_90", cuda=118), needs=[runtime])
    env.record("solver", "1.0", "solver")
    broken = check("--json", CUDA_HOME=tmp_path / "cuda")
    assert errors(broken) == [("library-missing", "solver")]
    assert errors(check("--json", CUDA_HOME=tmp_path / "cuda", **variable_fix(broken))) == []


def test_a_framework_that_the_driver_must_compile_gets_a_note(env, check):
    main = env.site / "torch/lib/libtorch_cuda.so"
    build(main, code=fatbin("sm_80 compute_80", 5))
    compiled = check("--json")
    assert "compiled-at-load" in compiled.ids("note") and compiled.status == 0
    assert "compiled-at-load" not in check("--json", gpu="8.6").ids("note")


@pytest.mark.parametrize("folder", ["llama_cpp/lib", "../.."], ids=["pip", "conda"])
def test_llama_cpp_is_judged_by_the_ggml_that_it_loads(env, check, folder):
    kernels = build(env.site / folder / "libggml-cuda.so.0", code=fatbin("sm_90", 3))
    build(env.site / folder / "libllama.so", rpath("$ORIGIN"), needs=[kernels])
    env.record("llama-cpp-python", "0.3.16", "llama_cpp")
    assert [finding for finding in check("--json").findings() if finding["subject"] == "llama-cpp-python"] == []
    assert errors(check("--json", gpu="8.6")) == [("gpu-too-old-for-build", "llama-cpp-python")]


@pytest.mark.parametrize(
    ("files", "broken"),
    [(("ops_torch24.so", "ops_torch29.so"), False), (("sm90/ops.so", "sm100/ops.so"), True)],
)
def test_builds_for_several_torch_releases_are_a_choice(env, check, files, broken):
    for name in files:
        source = calling("_ZN3c104cuda9SetDeviceEi")
        build(env.site / "addon" / name, source=source, needs=[env.site / "torch/lib/libtorch_cuda.so"])
    env.record("addon", "1.0", "addon")
    assert errors(check("--json")) == ([("extension-abi-mismatch", "addon")] if broken else [])


def test_a_package_is_listed_by_its_widest_file(env, check):
    build(env.site / "serve/general.so", code=fatbin(TORCH_TARGETS))
    build(env.site / "serve/hopper.so", code=fatbin("sm_90a", 9))
    env.record("serve", "1.0", "serve")
    assert "built for 7.5 to 9.0" in next(line for line in check().out.splitlines() if "serve 1.0" in line)


def test_cudnn_is_not_offered_for_a_toolkit_that_is_not_there(env, check, tmp_path):
    cudnn = build(tmp_path / "gone/libcudnn.so.7")
    build(env.site / "solver/core.cpython-311-x86_64-linux-gnu.so", code=fatbin("sm_90", cuda=102), needs=[cudnn])
    env.record("solver", "1.0", "solver")
    commands = check("--json").findings("error")[0]["fixes"][0]["commands"]
    assert commands == ["cudafit plan cuda 10.2", "cudafit install cudnn 7 --cuda 10.2"]


def test_an_add_on_for_torch_beside_a_module_that_needs_none_is_a_note(env, check):
    build(env.site / "points/core.cpython-311-x86_64-linux-gnu.so", code=fatbin("sm_90"))
    main = env.site / "torch/lib/libtorch_cuda.so"
    build(env.site / "points/torch_ops.so", source=calling("_ZN3c104cuda9SetDeviceEi"), needs=[main])
    env.record("points", "1.0", "points")
    run = check("--json")
    assert errors(run) == [] and "extension-abi-mismatch" in run.ids("note")


def test_a_package_that_works_without_its_kernels_gets_notes(env, check):
    add_extension(env, "torchao", targets="sm_90a", symbol="_ZN3c104cuda9SetDeviceEi")
    run = check("--json", gpu="8.6")
    assert errors(run) == [] and {"extension-abi-mismatch", "gpu-too-old-for-build"} <= set(run.ids("note"))


def test_of_builds_for_several_cudas_that_of_torch_counts(env, check):
    build(env.site / "quant/libquant_cuda121.so", code=fatbin("sm_75 sm_90", cuda=121))
    build(env.site / "quant/libquant_cuda124.so", code=fatbin("sm_90"))
    env.record("quant", "1.0", "quant")
    assert errors(check("--json")) == []
    assert errors(check("--json", gpu="7.5")) == [("gpu-too-old-for-build", "quant")]


def test_a_package_for_any_cuda_11_takes_the_names_of_its_later_releases(env, check, tmp_path):
    build(env.site / "cupy/_core/core.cpython-311-x86_64-linux-gnu.so")
    env.record("cupy-cuda11x", "12.3.0", "cupy")
    nvrtc = build(tmp_path / "cuda-11.8/libnvrtc.so.11.2")
    assert errors(check("--json")) == [("library-missing", "cupy-cuda11x")]
    assert errors(check("--json", LD_LIBRARY_PATH=nvrtc.parent)) == []


def test_a_wheels_library_overwritten_by_one_without_its_symbols(env, template, check):
    shutil.copy(template / "old-jit/libnvJitLink.so.12", env.site / "nvidia/nvjitlink/lib")
    run = check("--json")
    assert [subject for _, subject in errors(run)] == ["torch"]
    assert "jit_12_4" in run.out
    assert "nvidia-nvjitlink-cu12" in check().out


def test_bitsandbytes_takes_the_library_for_torchs_cuda(env, check):
    build(env.site / "bitsandbytes/libbitsandbytes_cuda121.so", code=fatbin("sm_90"))
    env.record("bitsandbytes", "0.42.0", "bitsandbytes")
    assert errors(check("--json")) == [("library-missing", "bitsandbytes")]
    assert "bitsandbytes==0.45.5" in check().out
    assert errors(check("--json", BNB_CUDA_VERSION="121")) == []


def test_a_library_that_is_opened_by_name(tmp_path, cudafit):
    env = Environment(tmp_path / "whisper")
    opened = 'const char* opened = "libcublas.so.11";'
    build(env.site / "ctranslate2/_ext.cpython-311-x86_64-linux-gnu.so", code=fatbin("sm_80", cuda=118), source=opened)
    env.record("ctranslate2", "3.24.0", "ctranslate2")
    arguments = ("check", "--json", "--python", env.prefix, "--gpu", "8.0")
    assert errors(cudafit(*arguments)) == [("library-missing", "ctranslate2")]
    build(tmp_path / "cuda/libcublas.so.11")
    assert errors(cudafit(*arguments, env={"LD_LIBRARY_PATH": tmp_path / "cuda"})) == []


def test_a_carried_cudnn_needs_its_parts(tmp_path, cudafit):
    env = Environment(tmp_path / "whisper")
    cudnn = build(env.site / "ctranslate2/libcudnn-463fd6d5.so.8.9.7")
    extension = env.site / "ctranslate2/_ext.cpython-311-x86_64-linux-gnu.so"
    build(extension, "-Wl,-rpath,$ORIGIN", code=fatbin("sm_80", cuda=122), needs=[cudnn])
    env.record("ctranslate2", "4.4.0", "ctranslate2")
    layouts.package(env.site, "faster-whisper", "1.1.1")
    build(tmp_path / "cuda/libcublas.so.12")
    arguments = ("check", "--json", "--python", env.prefix, "--gpu", "8.0")
    variables = {"LD_LIBRARY_PATH": tmp_path / "cuda"}
    assert errors(cudafit(*arguments, env=variables)) == [("library-missing", "ctranslate2")]
    for part in ["ops_infer", "cnn_infer"]:
        build(tmp_path / f"cuda/libcudnn_{part}.so.8")
    assert errors(cudafit(*arguments, env=variables)) == []


def test_the_flags_that_xla_knows_are_read_from_its_library(env, check):
    build(
        env.site / "jaxlib/xla_extension.so", source='const char* flags[] = {"xla_gpu_autotune_level", "xla_dump_to"};'
    )
    env.record("jaxlib", "0.4.38", "jaxlib")
    assert errors(check("--json", XLA_FLAGS="--xla_gpu_autotune_level=0")) == []
    flags = "--xla_gpu_autotune_level=0 --xla_gpu_enable_async_collectives=true"
    assert errors(check("--json", XLA_FLAGS=flags)) == [("variable-invalid", "XLA_FLAGS")]
    assert "export XLA_FLAGS=--xla_gpu_autotune_level=0\n" in check(XLA_FLAGS=flags).out
