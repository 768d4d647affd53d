"""Has the driver compile SPIR-V, and keeps what it made in the disk cache."""

import ctypes
from collections.abc import Callable
from contextlib import suppress

from fatbin.container import printable
from runtime import cache
from runtime.backends.gpu.abi import ENTRY
from runtime.backends.gpu.vendor import signals_blocked
from runtime.backends.level_zero import api
from runtime.backends.level_zero.api import Call, StructureType
from runtime.backends.level_zero.discovery import Gpu
from runtime.backends.level_zero.kernels import Build, Kernel
from runtime.backends.level_zero.loader import Loader, name_result
from runtime.backends.level_zero.structures import KernelDesc, KernelProperties, ModuleDesc
from runtime.kernel_record import CompiledKernel
from runtime.messages import say_once
from runtime.native import address
from runtime.status import CudaError, Status

_ALL_MEMORY = (
    api.KERNEL_INDIRECT_ACCESS_FLAG_HOST
    | api.KERNEL_INDIRECT_ACCESS_FLAG_DEVICE
    | api.KERNEL_INDIRECT_ACCESS_FLAG_SHARED
)
_HIDDEN_FAILURE = "backend compiler failed build"
"""A driver may say this in the log, and still report success."""
_LOG_LINES = 8
_ENTRY = ctypes.create_string_buffer(ENTRY.encode())


class _BuildError(Exception):
    """Its text is the build log."""


def build_flags(
    kernel: CompiledKernel, native_doubles: bool = True, large_registers: bool = False
) -> str:
    flags = {
        "-ze-opt-greater-than-4GB-buffer-required": True,
        "-ze-fp32-correctly-rounded-divide-sqrt": True,
        "-ze-denorms-are-zero": kernel.flushes,
        "-ze-fp64-gen-emu": kernel.doubles and not native_doubles,
        "-ze-opt-large-register-file": large_registers,
    }
    return " ".join(flag for flag, wanted in flags.items() if wanted)


class Compiler:
    def __init__(self, loader: Loader, context: int, gpu: Gpu) -> None:
        self._loader = loader
        self._context = context
        self._gpu = gpu
        self._native_doubles = gpu.has_doubles
        self._store: cache.Store | None = None
        with suppress(cache.CacheError):
            device = f"{gpu.properties.device_id} {gpu.driver.title}"
            self._store = cache.Store(cache.digest(device, gpu.driver.uuid, gpu.uuid))

    def load(self, compiled: CompiledKernel, name: Callable[[], str]) -> Kernel:
        try:
            usual = self._build(compiled, large_registers=False)
        except _BuildError as error:
            raise self._refuse(compiled, name(), str(error)) from None
        kernel = Kernel(usual=usual, in_one_row=compiled.in_one_row)
        if usual.spilled_bytes:
            with suppress(_BuildError):  # Spills cost only time.
                roomy = self._build(compiled, large_registers=True)
                if roomy.spilled_bytes < usual.spilled_bytes:
                    kernel.roomy = roomy
                else:
                    self._destroy(roomy)
        return kernel

    def unload(self, kernel: Kernel) -> None:
        self._destroy(kernel.usual)
        if kernel.roomy.module:
            self._destroy(kernel.roomy)

    def _build(self, compiled: CompiledKernel, large_registers: bool) -> Build:
        loader = self._loader
        module = self._module(
            compiled.binary, build_flags(compiled, self._native_doubles, large_registers)
        )
        wish = KernelDesc(StructureType.KERNEL_DESC, kernel_name=address(_ENTRY))
        kernel = loader.get(Call.KERNEL_CREATE, module, wish)
        # Each pointer is an integer to the driver, which would not know what to keep resident.
        loader.call(Call.KERNEL_SET_INDIRECT_ACCESS, kernel, _ALL_MEMORY)
        facts = KernelProperties(StructureType.KERNEL_PROPERTIES)
        loader.call(Call.KERNEL_GET_PROPERTIES, kernel, facts)
        most_threads = facts.max_subgroup_size * facts.max_num_subgroups
        return Build(module, kernel, most_threads, facts.spill_mem_size)

    def _destroy(self, build: Build) -> None:
        self._loader.attempt(Call.KERNEL_DESTROY, build.kernel)
        self._loader.attempt(Call.MODULE_DESTROY, build.module)

    def _module(self, spirv: bytes, flags: str) -> int:
        key = cache.digest(spirv, flags)
        if self._store and (binary := self._store.read(key)):
            with suppress(_BuildError):
                return self._create(api.MODULE_FORMAT_NATIVE, binary, flags)
        module = self._create(api.MODULE_FORMAT_IL_SPIRV, spirv, flags)
        if self._store:
            with suppress(OSError):
                self._store.write(key, self._fetch(Call.MODULE_GET_NATIVE_BINARY, module))
        return module

    def _create(self, form: int, code: bytes, flags: str) -> int:
        inputs = ctypes.create_string_buffer(code), ctypes.create_string_buffer(flags.encode())
        wish = ModuleDesc(StructureType.MODULE_DESC, 0, form, len(code), *map(address, inputs))
        module, log = ctypes.c_int64(), ctypes.c_int64()
        with signals_blocked():
            result = self._loader.attempt(
                Call.MODULE_CREATE,
                self._context,
                self._gpu.handle,
                wish,
                address(module),
                address(log),
            )
        text = self._take_log(log.value) if log else ""
        if not result and _HIDDEN_FAILURE not in text:
            return module.value
        if not result:
            self._loader.attempt(Call.MODULE_DESTROY, module.value)
        raise _BuildError(text.strip() or name_result(result))

    def _take_log(self, log: int) -> str:
        text = self._fetch(Call.MODULE_BUILD_LOG_GET_STRING, log)
        self._loader.attempt(Call.MODULE_BUILD_LOG_DESTROY, log)
        return text.rstrip(b"\0").decode(errors="replace")

    def _fetch(self, call: Call, handle: int) -> bytes:
        size = ctypes.c_size_t()
        self._loader.call(call, handle, address(size), 0)
        data = ctypes.create_string_buffer(size.value)
        self._loader.call(call, handle, address(size), address(data))
        return data.raw

    def _refuse(self, compiled: CompiledKernel, name: str, log: str) -> CudaError:
        if compiled.doubles and not self._native_doubles:
            cause = f"it needs doubles, which {self._gpu.name} lacks and could not emulate"
            advice, status = "use --backend cpu", Status.NOT_SUPPORTED
        else:
            cause = "Intel's compiler could not build it"
            advice, status = (
                "update Intel's compute runtime, or use --backend cpu",
                Status.INVALID_PTX,
            )
        said = [f"    {line}" for line in log.splitlines()[:_LOG_LINES]]
        lines = f"cannot run kernel {name}", f"  {cause}:", *said, f"  help: {advice}"
        say_once("\n".join(map(printable, lines)))
        return CudaError(status)
