import os
import subprocess
import sys

import pytest

KERNEL = "from epivane.kernels.jit import kernel\n{imports}\n@kernel\ndef {name}():\n    return {value}\n"


def test_a_kernel_is_cached_until_a_callee_in_another_file_changes(tmp_path):
    def run_with(value):
        (tmp_path / "inner.py").write_text(KERNEL.format(imports="", name="inner", value=value))
        script = "from outer import outer; print(outer(), len(outer.stats.cache_hits))"
        done = subprocess.run(
            [sys.executable, "-B", "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
        )
        return done.stdout.split()

    (tmp_path / "outer.py").write_text(KERNEL.format(imports="from inner import inner", name="outer", value="inner()"))
    assert [run_with(1), run_with(2), run_with(2)] == [["1", "0"], ["2", "0"], ["2", "1"]]


def spoil_the_middle(data):
    return (
        data[: len(data) // 2]
        + bytes(byte ^ 0xFF for byte in data[len(data) // 2 :][:40])
        + data[len(data) // 2 + 40 :]
    )


@pytest.fixture
def run_kernel(tmp_path):
    """Gives a kernel's answer, and whether it came from the cache."""
    (tmp_path / "one.py").write_text(KERNEL.format(imports="", name="one", value=1))

    def run():
        script = "from one import one; print(one(), len(one.stats.cache_hits))"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path, env=environment).split()

    assert run() == [b"1", b"0"]
    return run


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_replaced(run_kernel, tmp_path, suffix):
    (file,) = tmp_path.rglob(f"*.{suffix}")
    for damage in (lambda data: b"", lambda data: data[:100], lambda data: b"garbage" * 9, spoil_the_middle):
        file.write_bytes(damage(file.read_bytes()))
        assert run_kernel() == [b"1", b"0"]
    assert run_kernel() == [b"1", b"1"]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_cache_file_that_cannot_be_read_or_written_is_done_without(run_kernel, tmp_path, suffix):
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.unlink()
    file.mkdir()  # unlike a file's permissions, this stops root too
    assert run_kernel() == [b"1", b"0"]
