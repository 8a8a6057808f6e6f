"""Machine code on disk: one file for each kernel module, processor and version of the sources."""

import atexit
import fcntl
import functools
import hashlib
import logging
import os
import re
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from parallel_mining.errors import OutputError

KERNELS = Path(__file__).parent.parent
CHECKSUM_BYTES = 8
# It takes half of a first run's time, so it gets a head start beside the others.
SLOWEST_TO_COMPILE = "parallel_mining.kernels.search"
IMPORT_OF_KERNELS = re.compile(rb"\nfrom parallel_mining\.kernels\.(\w+) import")

log = logging.getLogger("parallel_mining")


def address_of(module: str, name: str) -> int:
    """Where a kernel's machine code is in this process, after compiling its module if need be. One thread at a time."""
    _load(module)
    return engine().get_function_address(symbol_of(module, name))


def symbol_of(module: str, name: str) -> str:
    return f"{module}.{name}"


@functools.cache
def processor() -> tuple[str, str]:
    """The name and features of the processor to compile for. numba's variables override them."""
    import llvmlite.binding as llvm

    if name := os.environ.get("NUMBA_CPU_NAME"):
        return name, os.environ.get("NUMBA_CPU_FEATURES", "")
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def target_machine() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    name, features = processor()
    return llvm.Target.from_default_triple().create_target_machine(name, features, opt=3, jit=True)


@functools.cache
def cache_directory() -> Path:
    """The first usable one of the chosen folder, the user's cache and a private temporary folder."""
    chosen = os.environ.get("PMINE_CACHE_DIR") or os.environ.get("NUMBA_CACHE_DIR")
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    temporary = Path(os.environ.get("TMPDIR", "/tmp"), f"pmine-{os.getuid()}")
    for folder in (Path(chosen or user_cache, "pmine"), temporary):
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError:
            continue
        # Code is run from here, so nobody else may have planted it.
        if folder.stat().st_uid == os.getuid() and os.access(folder, os.W_OK):
            return folder
    raise OutputError("found no folder for compiled kernels; set PMINE_CACHE_DIR to one that you can write")


def compiled_file(module: str) -> Path:
    """The module's object file. The first process to miss it compiles it while the others wait."""
    if not _is_whole(path := _path_of(module)):
        _begin_compiling()
        _compile_once(module)
    return path


def _path_of(module: str) -> Path:
    stem = module.rpartition(".")[2]
    return cache_directory() / f"{stem}-{_version_of(stem)}.o"


def _compile_once(module: str) -> None:
    path = _path_of(module)
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            if not _is_whole(path):
                _compile(module, path)
        finally:
            # Closing would not do, if the caller has forked meanwhile.
            fcntl.flock(lock, fcntl.LOCK_UN)


def _checksum(code: bytes) -> bytes:
    return hashlib.blake2b(code, digest_size=CHECKSUM_BYTES).digest()


def _is_whole(path: Path) -> bool:
    """Damaged machine code would crash the process, so each file ends with its checksum."""
    content = path.read_bytes() if path.exists() else b""
    return content[-CHECKSUM_BYTES:] == _checksum(content[:-CHECKSUM_BYTES])


@functools.cache
def _begin_compiling() -> None:
    log.warning("Compiling kernels for this processor, once: later runs find them in %s", cache_directory())
    if (os.cpu_count() or 1) > 1:
        threading.Thread(target=_compile_ahead, daemon=True).start()


def _compile_ahead() -> None:
    """A run that needs the module will meet any error again, and report it."""
    with suppress(Exception):
        _compile_once(SLOWEST_TO_COMPILE)


@functools.cache
def engine() -> Any:
    import llvmlite.binding as llvm

    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())


@functools.cache
def _load(module: str) -> None:
    engine().add_object_file(str(compiled_file(module)))
    engine().finalize_object()


@functools.cache
def _source(stem: str) -> bytes:
    return (KERNELS / f"{stem}.py").read_bytes()


def _version_of(stem: str) -> str:
    """A hash of all that shapes a module's machine code, the modules that it imports included."""
    import llvmlite

    stems = ["toolchain/compiler", "toolchain/lowering", "toolchain/avx2", stem]
    for reached in stems:
        imported = dict.fromkeys(name.decode() for name in IMPORT_OF_KERNELS.findall(_source(reached)))
        stems.extend(name for name in imported if name not in stems)
    settings = (processor(), sys.platform, llvmlite.__version__, os.environ.get("NUMBA_BOUNDSCHECK"))
    return hashlib.blake2b(b"".join(map(_source, stems)) + repr(settings).encode(), digest_size=8).hexdigest()


def _compile(module: str, path: Path) -> None:
    """Run numba in a process of its own, which keeps its memory and our changes to it out of the caller's."""
    import subprocess

    search_path = os.pathsep.join([str(KERNELS.parent.parent), *sys.path])
    compiler = subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.compiler", module],
        env={**os.environ, "PYTHONPATH": search_path, "NUMBA_DISABLE_JIT": "0"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    atexit.register(compiler.kill)
    code, complaints = compiler.communicate()
    if compiler.returncode:
        raise RuntimeError(f"{module} did not compile:\n{complaints.decode()[-2000:]}")
    unfinished = path.with_suffix(f".{os.getpid()}")
    unfinished.write_bytes(code + _checksum(code))
    unfinished.replace(path)
