"""Records GPU and host readings around Python code, through the gpu-record program."""

from __future__ import annotations

import atexit
import contextlib
import json
import os
import re
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

__all__ = ["Error", "Run", "mark", "phase", "record", "result", "summarize"]

_MARKS = "GPU_RECORD_MARKS"
_UNMARKED = "(unmarked)"
_LONGEST_WORD = 200
_CHECK_NOT_PASSED = 75

# The phase that this process began last, by marks file.
_phases: dict[str, str] = {}


class Error(RuntimeError):
    """gpu-record could not start, its recording could not be read, or `--check` did not pass."""


class Run:
    """A recording. Once its `with` block has ended, `summary` is `gpu-record summary`'s JSON."""

    def __init__(self, path: Path, marks: str) -> None:
        self.path = path
        self.summary: dict[str, Any] = {}
        self._marks = marks

    def mark(self, name: str | None = None, /, **numbers: float) -> None:
        """Like `gpu_record.mark`, for this recording."""
        _mark(self._marks, name, numbers)


def mark(name: str | None = None, /, **numbers: float) -> None:
    """Starts the phase `name`, if there is one, then adds `numbers` to the current phase's counts.

    A name is one word, so spaces and `=` become `_`. Outside a recording it does nothing.
    """
    if marks := os.environ.get(_MARKS):
        _mark(marks, name, numbers)


def result(**numbers: float) -> None:
    """Reports values that are kept as they are, such as `p99_ms=12.5`."""
    for key, value in numbers.items():
        # One line each, so that a loss that is not a number costs no other value.
        mark(**{f"result.{key}": value})


@contextlib.contextmanager
def phase(name: str) -> Iterator[None]:
    """Marks the block as the phase `name`, and then goes back to the phase before."""
    marks = os.environ.get(_MARKS)
    before = _phases.get(marks or "", _UNMARKED)
    mark(name)
    try:
        yield
    finally:
        if marks:
            _mark(marks, before, {})


def summarize(path: str | os.PathLike[str], *, options: Sequence[str] = ()) -> dict[str, Any]:
    """Returns `gpu-record summary`'s JSON. `options` are its own, such as `["--phase", "measure"]`."""
    command = [_program(), "summary", "--format=json", *options, "--", os.fspath(path)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode != 0:
        raise Error(done.stderr.decode(errors="replace").strip())
    summary: dict[str, Any] = json.loads(done.stdout)
    return summary


@contextlib.contextmanager
def record(
    path: str | os.PathLike[str],
    *,
    interval: float = 1.0,
    force: bool = False,
    labels: Mapping[str, str] | None = None,
    options: Sequence[str] = (),
) -> Iterator[Run]:
    """Records this process and its children while the block runs.

    `options` are any others of the program's, such as `["--gpu", "0"]`. With `--check` among them,
    a run that does not pass raises `Error` at the end of the block.
    """
    with tempfile.TemporaryDirectory(prefix="gpu-record-") as folder:
        marks = str(Path(folder, "marks"))
        ready = Path(folder, "ready")
        messages = Path(folder, "messages")
        command = [_program(), "--quiet", f"--output={os.fspath(path)}", f"--interval={interval}"]
        command += [f"--until-pid={os.getpid()}", f"--marks={marks}", f"--ready-file={ready}", *options]
        if force:
            command.append("--force")
        for key, value in (labels or {}).items():
            command.append(f"--label={key}={value}")
        with messages.open("w") as log:
            # In a session of its own, Ctrl-C reaches it through us.
            recorder = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
        outer_marks = os.environ.get(_MARKS)
        run = None
        try:
            run = Run(_wait_for_recording(recorder, ready, messages), marks)
            os.environ[_MARKS] = marks
            yield run
        finally:
            _end_phase(marks)
            if outer_marks is None:
                os.environ.pop(_MARKS, None)
            else:
                os.environ[_MARKS] = outer_marks
            recorder.terminate()
            recorder.wait()
            _phases.pop(marks, None)
            failure = _summarise(run) if run else None
            # A loss of data has a status of its own, which hides that of the check.
            is_unchecked = "--check" in options and recorder.returncode != 0
            if recorder.returncode == _CHECK_NOT_PASSED or is_unchecked:
                failure = messages.read_text(errors="replace").strip() or "the check did not finish"
    # Not reached after an exception, which matters more.
    if failure:
        raise Error(failure)


def _wait_for_recording(recorder: subprocess.Popen[bytes], ready: Path, messages: Path) -> Path:
    """Returns the recording's path, which the recorder writes to `ready` once it has begun."""
    while not ready.exists():
        # It may have written the file and ended since the look above.
        if recorder.poll() is not None and not ready.exists():
            raise Error(messages.read_text(errors="replace").strip())
        time.sleep(0.002)
    name = ready.read_bytes().removesuffix(b"\n")
    return Path(os.fsdecode(name)).absolute()


def _summarise(run: Run) -> str | None:
    """Fills in the summary, or returns why it cannot."""
    try:
        run.summary.update(summarize(run.path))
    except Error as error:
        return str(error)
    return None


def _program() -> str:
    """The one installed with this module, even if its environment is not activated."""
    beside = [
        sysconfig.get_path("scripts"),
        f"{site.USER_BASE}/bin",
        str(Path(__file__).parent.parent / "bin"),
    ]
    found = shutil.which("gpu-record", path=os.pathsep.join(beside)) or shutil.which("gpu-record")
    if not found:
        raise Error("the gpu-record program is not installed beside this module, nor on PATH")
    return found


def _mark(marks: str, name: str | None, numbers: Mapping[str, float]) -> None:
    if name is not None:
        name = str(name)
    if name:
        _phases[marks] = name
        _end_phase(marks)
        atexit.unregister(_end_phase)
        atexit.register(_end_phase, marks)
    _append(marks, name, numbers)


def _end_phase(marks: str) -> None:
    """Stores PyTorch's peaks, if it is already using a GPU. They are not reset: the job may read them too."""
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    # No state of PyTorch's is a reason to fail the job.
    with contextlib.suppress(Exception):
        if cuda is not None and cuda.is_initialized():
            peaks = {"allocated": cuda.max_memory_allocated(), "reserved": cuda.max_memory_reserved()}
            _append(marks, None, {f"result.torch_peak_{kind}_bytes": size for kind, size in peaks.items()})


def _word(text: str) -> str:
    """`text` without what would break a mark's line, or change its meaning."""
    return re.sub(r"^@|[\s=\x00-\x1f\x7f-\x9f]+", "_", text.strip())[:_LONGEST_WORD]


def _append(marks: str, name: str | None, numbers: Mapping[str, float]) -> None:
    counts = [f"{_word(key)}={float(value)!r}" for key, value in numbers.items()]
    words = [f"@{time.time():.6f}", _word(name or ""), *counts]
    line = " ".join(words) + "\n"
    # If the folder is gone, so is the recording.
    with contextlib.suppress(OSError):
        descriptor = os.open(marks, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, 0o600)
        try:
            os.write(descriptor, line.encode(errors="replace"))
        finally:
            os.close(descriptor)
