// Watches a process that runs on NVIDIA's driver. `settings.calls` describes the functions.

const MOST_EVENTS = 100000;
const PER_THREAD_STREAM = ptr(2);
const FIRST_STREAM_TRACK = 1 << 30; // Above every thread id.
const CLOCK_MONOTONIC = 1;
const MAGIC = { wrapper: 0x466243b1, fatbin: 0xba55ed50, elf: 0x464c457f };

const clockGettime = libcFunction('clock_gettime', 'int', ['int', 'pointer']);
const functionName = driverGetter('cuFuncGetName', 2, (name) => name.readPointer().readCString());
const kernelName = driverGetter('cuKernelGetName', 2, (name) => name.readPointer().readCString());
const getProcAddress = driverFunction('cuGetProcAddress', 4);
const memoryInfo = driverFunction('cuMemGetInfo_v2', 2);
const pushContext = driverFunction('cuCtxPushCurrent_v2', 1);
const popContext = driverGetter('cuCtxPopCurrent_v2', 1, readPointer);

// By the format codes of Python's `struct`, and `P` for an address or a handle.
const DECODERS = {
  i: (word) => word.toInt32(),
  I: (word) => word.toUInt32(),
  L: (word) => Number(word.toString()),
  P: (word) => word.toString(),
};

class Watcher {
  constructor() {
    this.scratch = Memory.alloc(16);
    this.events = [];
    this.dropped = 0;
    this.names = new Map();
    this.tracks = new Map();
    this.stopwatch = new Stopwatch((work, ts, dur) => this.add({ ...work, ts, dur }));
    const hooked = new Set();
    for (const call of settings.calls) {
      for (const address of this.addressesOf(call)) {
        if (!hooked.has(String(address))) this.hook(address, call);
        hooked.add(String(address));
      }
    }
  }

  report() {
    this.stopwatch.collect(false);
    const { events, dropped } = this;
    [this.events, this.dropped] = [[], 0];
    return JSON.stringify({ events, dropped, memory: this.memory() });
  }

  stop() {
    Interceptor.detachAll();
    this.stopwatch.forgetContexts();
  }

  // cudart calls what `cuGetProcAddress` gave it, which need not be the exported function.
  addressesOf({ symbol, family, since, perThread }) {
    const exported = driver.findExportByName(symbol);
    if (exported === null) return [];
    const name = Memory.allocUtf8String(family);
    const status = getProcAddress(name, this.scratch, ptr(since), ptr(perThread ? 2 : 1));
    const handedOut = this.scratch.readPointer();
    return status === 0 && !handedOut.isNull() ? [exported, handedOut] : [exported];
  }

  hook(address, call) {
    const watcher = this;
    try {
      Interceptor.attach(address, {
        onEnter(words) {
          if (this.depth === 0) this.entered = watcher.enter(call, words, this.threadId);
        },
        onLeave(status) {
          if (this.entered) watcher.leave(call, this.entered, status.toInt32());
        },
      });
    } catch {
      // Frida cannot hook a function of a few bytes. Those are stubs for withdrawn calls.
    }
  }

  enter(call, words, tid) {
    const inputs = call.parameters.map(([, , position]) => words[position]);
    const entered = { inputs, tid };
    if (call.endsContext) this.stopwatch.forgetContexts();
    if (call.endsModule) this.names.clear();
    if (call.image !== null) entered.image = words[call.image];
    if (call.work !== null) {
      const { category, stream, streamField, kernel, amount } = call.work;
      let handle = stream === null ? NULL : words[stream];
      if (streamField && !handle.isNull()) handle = handle.add(streamField).readPointer();
      if (handle.isNull() && call.perThread) handle = PER_THREAD_STREAM;
      entered.timing = this.stopwatch.start(handle);
      entered.kernel = kernel === null ? null : words[kernel];
      const args = amount === null ? {} : { bytes: DECODERS.L(words[amount[0]]) * amount[1] };
      entered.work = { name: call.family, cat: category, tid: this.track(handle, tid), args };
    }
    entered.ts = this.now();
    return entered;
  }

  leave(call, { inputs, tid, ts, image, timing, kernel, work }, result) {
    const dur = this.now() - ts;
    const succeeded = result === 0;
    if (timing) {
      this.stopwatch.stop(timing, succeeded ? Object.assign(work, { ts }) : null);
      if (succeeded && kernel) work.name = this.nameOf(kernel);
    }
    const args = { result };
    call.parameters.forEach(([name, code, , outputBytes], index) => {
      let word = inputs[index];
      if (outputBytes) {
        if (!succeeded || word.isNull()) return;
        word = outputBytes === 8 ? word.readPointer() : ptr(word.readU32());
      }
      args[name] = DECODERS[code](word);
    });
    this.add({ name: call.symbol, cat: 'call', tid, ts, dur, args });
    if (succeeded && image && settings.wantsImages) {
      if (call.imageIsPath) send({ type: 'file', origin: image.readCString() });
      else sendImage(call.symbol, ...extentOf(image));
    }
  }

  add(event) {
    if (this.events.length >= MOST_EVENTS) this.dropped++;
    else this.events.push({ ph: 'X', pid: Process.id, ...event });
  }

  // A launch takes a function, or a kernel of a library in its place.
  nameOf(handle) {
    const key = String(handle);
    if (!this.names.has(key)) this.names.set(key, functionName(handle) ?? kernelName(handle));
    return this.names.get(key) ?? `kernel at ${key}`;
  }

  track(stream, thread) {
    const name = stream.equals(PER_THREAD_STREAM) ? `stream of ${thread}` : `stream ${stream}`;
    if (!this.tracks.has(name)) {
      const tid = FIRST_STREAM_TRACK + this.tracks.size;
      this.tracks.set(name, tid);
      this.add({ ph: 'M', name: 'thread_name', tid, args: { name } });
    }
    return this.tracks.get(name);
  }

  // Of the whole device, which is all that the driver tells.
  memory() {
    const { context } = this.stopwatch;
    if (!context || pushContext(context) !== 0) return null;
    const status = memoryInfo(this.scratch, this.scratch.add(8));
    popContext();
    const [free, total] = [0, 8].map((offset) => this.scratch.add(offset).readU64().toNumber());
    return status === 0 ? { used: total - free, total } : null;
  }

  now() {
    clockGettime(CLOCK_MONOTONIC, this.scratch);
    const [seconds, nanoseconds] = [this.scratch.readU64(), this.scratch.add(8).readU64()];
    return seconds.toNumber() * 1e6 + nanoseconds.toNumber() / 1e3;
  }
}

// The address and size of a module that the driver has accepted, for which the API gives no size.
function extentOf(image) {
  const u64 = (offset) => image.add(offset).readU64().toNumber();
  const u16 = (offset) => image.add(offset).readU16();
  switch (image.readU32()) {
    case MAGIC.wrapper:
      return extentOf(image.add(8).readPointer());
    case MAGIC.fatbin:
      return [image, u16(6) + u64(8)];
    case MAGIC.elf:
      return [image, Math.max(u64(32) + u16(54) * u16(56), u64(40) + u16(58) * u16(60))];
    default:
      return [image, libcFunction('strlen', 'size_t', ['pointer'])(image).toNumber()];
  }
}
