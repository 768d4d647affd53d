"""Stops a thread of another process, to read and change its registers."""

import ctypes
import os

_STEP, _GET_REGISTERS, _SET_REGISTERS, _DETACH = 9, 12, 13, 17
_GET_SET, _SET_SET, _SEIZE, _INTERRUPT = 0x4204, 0x4205, 0x4206, 0x4207
_GET_MASK, _SET_MASK = 0x420A, 0x420B
_EXTENDED_STATE, _EXTENDED_BYTES = 0x202, 16 << 10
_ANY_KIND_OF_CHILD = 0x40000000
_SIGTRAP = 5
_REGISTERS = """r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi call rip cs flags rsp ss
fs_base gs_base ds es fs gs"""
_FUTEX, _FUTEX_OPERATION = 202, 0x7F

_ptrace = ctypes.CDLL(None).ptrace
_ptrace.argtypes = [ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p]


class Registers(ctypes.Structure):
    """`user_regs_struct`. `call` is the system call that was interrupted, or -1."""

    _fields_ = tuple((name, ctypes.c_long) for name in _REGISTERS.split())


class Stopped:
    """A thread that stays where it is until `release`."""

    def __init__(self, thread: int) -> None:
        self.thread = thread
        self.registers = Registers()
        self.signal = 0
        """One that arrived meanwhile, and that the thread is still owed."""

    @classmethod
    def seize(cls, thread: int) -> "Stopped | None":
        if _ptrace(_SEIZE, thread, None, None):
            return None
        _ptrace(_INTERRUPT, thread, None, None)
        stopped = cls(thread)
        return stopped if stopped._await_stop() else None

    @property
    def was_waiting(self) -> bool:
        """In a system call that the kernel will start again."""
        return bool(self.registers.call >= 0 and -516 <= self.registers.rax <= -512)

    def futex_operation(self, call: int) -> int | None:
        return self.registers.rsi & _FUTEX_OPERATION if call == _FUTEX else None

    def step(self) -> bool:
        """Runs one instruction."""
        return not _ptrace(_STEP, self.thread, None, None) and self._await_stop()

    def set_registers(self, registers: Registers) -> None:
        _ptrace(_SET_REGISTERS, self.thread, None, ctypes.byref(registers))

    def vector_state(self) -> bytes:
        data = ctypes.create_string_buffer(_EXTENDED_BYTES)
        return data.raw[: self._transfer(_GET_SET, data)]

    def set_vector_state(self, state: bytes) -> None:
        self._transfer(_SET_SET, ctypes.create_string_buffer(state, len(state)))

    def signal_mask(self) -> int:
        mask = ctypes.c_int64()
        _ptrace(_GET_MASK, self.thread, ctypes.sizeof(mask), ctypes.byref(mask))
        return mask.value

    def set_signal_mask(self, mask: int) -> None:
        _ptrace(_SET_MASK, self.thread, 8, ctypes.byref(ctypes.c_int64(mask)))

    def release(self) -> None:
        _ptrace(_DETACH, self.thread, None, self.signal)

    def _await_stop(self) -> bool:
        """False if the thread has ended."""
        status = os.waitpid(self.thread, _ANY_KIND_OF_CHILD)[1]
        is_signal = os.WIFSTOPPED(status) and status >> 16 == 0
        if is_signal and os.WSTOPSIG(status) != _SIGTRAP:
            self.signal = os.WSTOPSIG(status)
        return not _ptrace(_GET_REGISTERS, self.thread, None, ctypes.byref(self.registers))

    def _transfer(self, request: int, data: "ctypes.Array[ctypes.c_char]") -> int:
        vector = (ctypes.c_size_t * 2)(ctypes.addressof(data), len(data))
        _ptrace(request, self.thread, _EXTENDED_STATE, vector)
        return int(vector[1])
