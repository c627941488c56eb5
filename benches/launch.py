"""What a launch and a copy cost from Python. `cargo bench --bench launch` is the same in Rust."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import fermisim

LAUNCHES = 2000
LARGE_BYTES = 256 << 20


def least_seconds(work: Callable[[], object], repeats: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        for _ in range(repeats):
            work()
        return (time.perf_counter() - start) / repeats

    return min(once() for _ in range(5))


def main() -> None:
    gpu = fermisim.Gpu("gtx480", jobs=1)
    saxpy = gpu.compile(Path(__file__).parents[1] / "examples" / "saxpy.ptx").kernel("saxpy")
    x, y = np.ones(256, np.float32), np.ones(256, np.float32)
    x_on_device, y_on_device = gpu.to_device(x), gpu.to_device(y)

    def on_device() -> None:
        saxpy[1, 256](256, 2.0, x_on_device, y_on_device)
        gpu.synchronize()

    def on_host() -> None:
        saxpy[1, 256](256, 2.0, x, y)

    print(f"launch and wait: {1e6 * least_seconds(on_device, LAUNCHES):.1f} µs")
    print(f"with two arrays copied in and back: {1e6 * least_seconds(on_host, LAUNCHES):.1f} µs")

    large, other = np.ones(LARGE_BYTES, np.uint8), np.ones(LARGE_BYTES, np.uint8)
    large_on_device = gpu.to_device(large)
    plain = least_seconds(lambda: np.copyto(other, large), 1)
    there = least_seconds(lambda: large_on_device.copy_to_device(large), 1)
    back = least_seconds(lambda: large_on_device.copy_to_host(large), 1)
    print(f"256 MiB in and back: {there / plain:.2f} and {back / plain:.2f} times NumPy's copy")


if __name__ == "__main__":
    main()
