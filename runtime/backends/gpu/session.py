"""One context's work on any GPU: its kernels' output, their heap and their faults."""

import ctypes
from _thread import RLock
from abc import abstractmethod
from collections.abc import Iterator
from functools import cache, partial

from runtime.backends import contract, faults, printf
from runtime.backends.contract import Memory
from runtime.backends.gpu.abi import Heap, Mailbox, Message
from runtime.backends.gpu.device import Device
from runtime.backends.gpu.launches import Outcome, rewind
from runtime.kernel_record import CompiledKernel, Fault, Service
from runtime.messages import say, say_once, write_error
from runtime.native import address, sizeof
from runtime.status import require

_MESSAGE_BYTES = 16 << 20


class Session(contract.Session):
    def __init__(self, device: Device) -> None:
        self._device = device
        self._lock = RLock()
        self._heap_bytes = 0
        self._explained = False
        self._mailbox = Mailbox.at(self._allocate_zeroed(sizeof(Mailbox)))
        self.outcome = Outcome(mailbox=address(self._mailbox))
        self.report = self.outcome.report

    @abstractmethod
    def is_idle(self) -> bool: ...

    def prepare(self, kernel: CompiledKernel) -> None:
        mailbox, services = self._mailbox, set(kernel.services)
        with self._lock:
            self.outcome.may_trap |= kernel.traps
            if services & {Service.PRINTF, Service.ASSERT_FAIL} and not mailbox.messages:
                mailbox.messages = self._allocate_zeroed(_MESSAGE_BYTES)
                mailbox.capacity = _MESSAGE_BYTES
            if services & {Service.MALLOC, Service.FREE} and not mailbox.heap:
                heap = self._device.allocate(sizeof(Heap) + self._heap_bytes, Memory.DEVICE, 1)
                self._device.write(heap, bytes(Heap(size=self._heap_bytes)))
                mailbox.heap = heap

    def resize_heap(self, size: int) -> None:
        require(not self._mailbox.heap or size == self._heap_bytes)
        self._heap_bytes = size

    def collect(self) -> None:
        with self._lock:
            written, idle = self._mailbox.written, self.is_idle()
            self._print_messages()
            if idle and written:
                self._clear_messages(written)
            if self.report.fault and not self._explained:
                self._explained = True
                say(self._explain())
            # Not sooner: another thread would see nothing to wait for, and might end the process.
            self.report.pending = self._has_news()
            if self._has_news():  # It may have come just before the flag was cleared.
                self.report.pending = 1

    def close(self) -> None:
        mailbox = self._mailbox
        for start in filter(None, (mailbox.messages, mailbox.heap, address(mailbox))):
            self._device.free(start)

    def _has_news(self) -> bool:
        unexplained = self.report.fault and not self._explained
        return bool(unexplained) or self._mailbox.written != self.outcome.printed

    def _allocate_zeroed(self, size: int) -> int:
        start = self._device.allocate(size, Memory.PINNED, 1)
        ctypes.memset(start, 0, size)
        return start

    def _print_messages(self) -> None:
        output = bytearray()
        read_text = cache(partial(printf.read_text, read=self._device.read))
        for message in self._new_messages():
            if message.service == Service.PRINTF:
                output += printf.format_text(read_text(message.operands[0]), message.operands[1])[0]
            else:
                write_error(faults.failed_assertion(message, read_text))
        printf.write_output(bytes(output))

    def _clear_messages(self, written: int) -> None:
        if written >= _MESSAGE_BYTES:
            say_once(
                f"kernels printed more than {_MESSAGE_BYTES >> 20} MB, and the rest is lost\n"
                "  help: synchronise more often"
            )
        ctypes.memset(self._mailbox.messages, 0, min(written, _MESSAGE_BYTES))
        if self._rewind(written):
            self.outcome.printed = 0

    def _rewind(self, written: int) -> bool:
        return rewind(self._mailbox, written)

    def _new_messages(self) -> Iterator[Message]:
        """As far as the first that a thread is still writing, or that did not fit."""
        while self.outcome.printed + sizeof(Message) <= self._mailbox.capacity:
            message = Message.at(self._mailbox.messages + self.outcome.printed)
            if not message.size:
                break
            self.outcome.printed += message.size
            yield message

    def _explain(self) -> str:
        if not self._mailbox.fault:
            return f"the GPU's work failed: {self._device.explain(self.outcome.driver_error)}"
        cause = faults.CAUSES[Fault(self._mailbox.fault)]
        return f"kernel {self._device.kernel_name(self._mailbox.kernel)} failed: {cause}"
