"""`cudafit test --python` runs this in the user's interpreter, with a framework's name and a GPU's ordinal.

It reports as src/gpu/record.hpp describes. The references are plain Python, and it must run on Python 3.6.
An ordinal of -1 is the CPU, on which cudafit's own tests try these checks.
"""

import ctypes
import itertools
import math
import pathlib
import random
import sys

generator = random.Random(1)
ITEMS, CHANNELS, SIDE, FILTERS, TAPS = 2, 3, 8, 4, 3
OUT = SIDE - TAPS + 1


def numbers(size: int, *sizes: int) -> list:
    """Small whole numbers, which TF32 holds exactly."""
    return [numbers(*sizes) if sizes else float(generator.randint(-2, 2)) for _ in range(size)]


A, B = numbers(33, 47), numbers(47, 29)
X, W = numbers(ITEMS, CHANNELS, SIDE, SIDE), numbers(FILTERS, CHANNELS, TAPS, TAPS)


def flat(values: list) -> list:
    return [leaf for value in values for leaf in (flat(value) if isinstance(value, list) else [value])]


def references() -> dict:
    """The gradients are those of sum(y * y) / 2."""
    x, w = flat(X), flat(W)
    y, dx, dw = [], [0.0] * len(x), [0.0] * len(w)
    taps = list(itertools.product(range(CHANNELS), range(TAPS), range(TAPS)))
    for item, kernel, row, column in itertools.product(range(ITEMS), range(FILTERS), range(OUT), range(OUT)):
        pairs = [
            (((item * CHANNELS + channel) * SIDE + row + down) * SIDE + column + across, kernel * len(taps) + tap)
            for tap, (channel, down, across) in enumerate(taps)
        ]
        y.append(sum(x[i] * w[j] for i, j in pairs))
        for i, j in pairs:
            dx[i] += y[-1] * w[j]
            dw[j] += y[-1] * x[i]
    product = [sum(row[k] * B[k][j] for k in range(len(B))) for row in A for j in range(len(B[0]))]
    return {"matmul": product, "conv": y, "dx": dx, "dw": dw, "square": [value * value for value in flat(A)]}


def tell(kind: str, **fields: object) -> None:
    print("\t".join(["@cudafit", kind, *(f"{key}={value}" for key, value in fields.items())]), flush=True)


def begin(name: str) -> None:
    tell("call", name=name)


def run_torch(gpu: int) -> dict:
    import torch

    begin("torch.matmul")
    device = f"cuda:{gpu}" if gpu >= 0 else "cpu"
    product = (torch.tensor(A, device=device) @ torch.tensor(B, device=device)).tolist()
    begin("torch.nn.functional.conv2d")
    x, w = (torch.tensor(values, device=device, requires_grad=True) for values in (X, W))
    y = torch.nn.functional.conv2d(x, w)
    begin("Tensor.backward")
    ((y * y).sum() / 2).backward()
    return {"matmul": product, "conv": y.tolist(), "dx": x.grad.tolist(), "dw": w.grad.tolist()}


def run_paddle(gpu: int) -> dict:
    import paddle

    begin("paddle.matmul")
    paddle.set_device(f"gpu:{gpu}" if gpu >= 0 else "cpu")
    product = paddle.matmul(paddle.to_tensor(A), paddle.to_tensor(B))
    begin("paddle.nn.functional.conv2d")
    x, w = (paddle.to_tensor(values, stop_gradient=False) for values in (X, W))
    y = paddle.nn.functional.conv2d(x, w)
    begin("paddle.grad")
    dx, dw = paddle.grad([(y * y).sum() / 2], [x, w])
    return {name: value.numpy().tolist() for name, value in {"matmul": product, "conv": y, "dx": dx, "dw": dw}.items()}


def run_tensorflow(gpu: int) -> dict:
    import tensorflow as tf

    if tf.__version__.startswith("1."):
        tf.enable_eager_execution()
    begin("tf.matmul")
    device = f"GPU:{gpu}" if gpu >= 0 else "CPU:0"
    with tf.device(device):
        product = tf.matmul(tf.constant(A), tf.constant(B))
        # TensorFlow moves to the CPU without a word.
        if not product.device.endswith(device):
            raise RuntimeError(f"TensorFlow ran on {product.device} instead of {device}")
        begin("tf.nn.conv2d")
        x, w = tf.constant(X), tf.constant(W)
        with tf.GradientTape() as tape:
            tape.watch([x, w])
            channels_last = tf.nn.conv2d(tf.transpose(x, [0, 2, 3, 1]), tf.transpose(w, [2, 3, 1, 0]), [1] * 4, "VALID")
            y = tf.transpose(channels_last, [0, 3, 1, 2])
            loss = tf.reduce_sum(y * y) / 2
        begin("GradientTape.gradient")
        dx, dw = tape.gradient(loss, [x, w])
    return {name: value.numpy().tolist() for name, value in {"matmul": product, "conv": y, "dx": dx, "dw": dw}.items()}


def run_jax(gpu: int) -> dict:
    import jax

    begin("jax.devices")
    device = jax.devices("gpu")[gpu] if gpu >= 0 else jax.devices("cpu")[0]
    a, b, x, w = (jax.device_put(jax.numpy.array(values), device) for values in (A, B, X, W))
    begin("jax.numpy.matmul")
    product = (a @ b).tolist()
    begin("jax.lax.conv")
    y, pull_back = jax.vjp(lambda image, kernel: jax.lax.conv(image, kernel, (1, 1), "VALID"), x, w)
    begin("jax.vjp")
    dx, dw = pull_back(y)
    return {"matmul": product, "conv": y.tolist(), "dx": dx.tolist(), "dw": dw.tolist()}


def run_cupy(gpu: int) -> dict:
    import cupy
    from cupyx.scipy import ndimage

    begin("cupy.matmul")
    with cupy.cuda.Device(gpu):
        a, b, x, w = (cupy.array(values, dtype="float32") for values in (A, B, X, W))
        product = (a @ b).tolist()
        begin("cupyx.scipy.ndimage.correlate")
        y = [ndimage.correlate(item, kernel)[CHANNELS // 2, 1:-1, 1:-1].tolist() for item in x for kernel in w]
    return {"matmul": product, "conv": y}


def onnx_model() -> bytes:
    """A product and a convolution, written as protobuf by hand because the onnx package is seldom installed."""

    def field(number: int, *parts: bytes) -> bytes:
        body = b"".join(parts)
        length = [len(body)] if len(body) < 128 else [len(body) % 128 + 128, len(body) // 128]
        return bytes([number * 8 + 2, *length]) + body

    def node(kind: bytes, left: bytes, right: bytes, result: bytes) -> bytes:
        return field(1, field(1, left), field(1, right), field(2, result), field(4, kind))

    def tensors(number: int, *names: bytes) -> bytes:
        return b"".join(field(number, field(1, name), field(2, field(1, b"\x08\x01"))) for name in names)

    nodes = node(b"MatMul", b"a", b"b", b"c") + node(b"Conv", b"x", b"w", b"y")
    graph = field(7, nodes, field(2, b"check"), tensors(11, b"a", b"b", b"x", b"w"), tensors(12, b"c", b"y"))
    ir_version_6, opset_11 = b"\x08\x06", field(8, b"\x10\x0b")
    return ir_version_6 + graph + opset_11


def run_onnxruntime(gpu: int) -> dict:
    import numpy
    import onnxruntime

    begin("onnxruntime.InferenceSession")
    provider, options = ("CUDAExecutionProvider", {"device_id": gpu}) if gpu >= 0 else ("CPUExecutionProvider", {})
    if gpu >= 0 and hasattr(onnxruntime, "preload_dlls"):
        onnxruntime.preload_dlls()
    session = onnxruntime.InferenceSession(onnx_model(), providers=[(provider, options)])
    if provider not in session.get_providers():
        raise RuntimeError(f"ONNX Runtime fell back to {session.get_providers()}")
    session.disable_fallback()
    begin("InferenceSession.run")
    inputs = {"a": A, "b": B, "x": X, "w": W}
    product, y = session.run(None, {name: numpy.array(values, "float32") for name, values in inputs.items()})
    return {"matmul": product.tolist(), "conv": y.tolist()}


def run_cv2(gpu: int) -> dict:
    import cv2
    import numpy

    begin("cv2.cuda.multiply")
    cv2.cuda.setDevice(gpu)
    a = cv2.cuda_GpuMat()
    a.upload(numpy.array(A, "float32"))
    return {"square": cv2.cuda.multiply(a, a).download().tolist()}


def run_llama_cpp(gpu: int) -> dict:
    """llama.cpp runs nothing without a model, so this calls ggml, which computes for it."""
    import llama_cpp

    files = sorted(pathlib.Path(llama_cpp.__file__).parent.glob("lib/*ggml*"))
    parts = [llama_cpp.llama_cpp._lib] + [ctypes.CDLL(str(file)) for file in files if file.suffix in (".so", ".dll")]
    pointer, size = ctypes.c_void_p, ctypes.c_size_t

    def ggml(name: str, *arguments: object) -> ctypes.c_void_p:
        begin(f"ggml_{name}")
        function = getattr(next((part for part in parts if hasattr(part, f"ggml_{name}")), parts[0]), f"ggml_{name}")
        function.restype = pointer
        return pointer(function(*arguments))

    class Memory(ctypes.Structure):
        _fields_ = (("size", size), ("buffer", pointer), ("no_alloc", ctypes.c_bool))

    backend = ggml("backend_cuda_init", gpu) if gpu >= 0 else ggml("backend_cpu_init")
    if not backend:
        raise RuntimeError(f"ggml cannot use GPU {gpu}")
    context = ggml("init", Memory(1 << 24, None, True))
    float32 = 0
    # ggml multiplies rows by rows, and squaring runs a kernel of its own where the product may be cuBLAS's.
    inputs = [A, [[row[column] for row in B] for column in range(len(B[0]))]]
    a, b = (ggml("new_tensor_2d", context, float32, size(len(rows[0])), size(len(rows))) for rows in inputs)
    outputs = {"matmul": ggml("mul_mat", context, b, a), "square": ggml("mul", context, a, a)}
    graph = ggml("new_graph", context)
    for output in outputs.values():
        ggml("build_forward_expand", graph, output)
    if not ggml("backend_alloc_ctx_tensors", context, backend):
        raise MemoryError("ggml: out of memory")
    for tensor, values in ((a, flat(inputs[0])), (b, flat(inputs[1]))):
        ggml("backend_tensor_set", tensor, (ctypes.c_float * len(values))(*values), size(0), size(4 * len(values)))
    ggml("backend_graph_compute", backend, graph)
    results = {}
    for name, output in outputs.items():
        numbers_out = (ctypes.c_float * (ggml("nelements", output).value or 0))()
        ggml("backend_tensor_get", output, numbers_out, size(0), size(ctypes.sizeof(numbers_out)))
        results[name] = list(numbers_out)
    return results


def judge(results: dict) -> dict:
    """Allows half a percent of the largest value, since cuDNN may take Winograd's or Fourier's way in TF32."""
    right = references()
    for name, values in results.items():
        allowed = max(map(abs, right[name])) / 200
        for index, (found, expected) in enumerate(itertools.zip_longest(flat(values), right[name], fillvalue=math.inf)):
            if not abs(found - expected) <= allowed:
                where = {"with_place": f"{name}[{index}]", "with_found": found, "with_expected": expected}
                return {"end": "nan" if math.isnan(found) else "wrong-result", "detail": "gpu.number-differs", **where}
    done = "trained" if "dw" in results else "convolved" if "conv" in results else "ran"
    return {"end": "passed", "detail": f"gpu.framework-{done}"}


if __name__ == "__main__":
    # A folder named like the framework in the current one would hide it.
    sys.path[:] = [folder for folder in sys.path if folder]
    begin(f"import {sys.argv[1]}")
    tell("outcome", **judge(globals()[f"run_{sys.argv[1]}"](int(sys.argv[2]))))
    tell("done")
