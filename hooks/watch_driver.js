// Watches a process that runs on NVIDIA's driver. `driver_calls.py` describes the functions,
// and reads the reports.

const MOST_ENTRIES = 50000;
const PER_THREAD_STREAM = ptr(2);
const CLOCK_MONOTONIC = 1;
const MAGIC = { wrapper: 0x466243b1, fatbin: 0xba55ed50, elf: 0x464c457f };

const clockGettime = libcFunction('clock_gettime', 'int', ['int', 'pointer']);
const functionName = driverGetter('cuFuncGetName', 2, (name) => name.readPointer().readCString());
const kernelName = driverGetter('cuKernelGetName', 2, (name) => name.readPointer().readCString());
const getProcAddress = driverFunction('cuGetProcAddress', 4);
const memoryInfo = driverFunction('cuMemGetInfo_v2', 2);
const pushContext = driverFunction('cuCtxPushCurrent_v2', 1);
const popContext = driverGetter('cuCtxPopCurrent_v2', 1, readPointer);

class Watcher {
  constructor() {
    this.scratch = Memory.alloc(16);
    this.news = noNews();
    this.names = new Map();
    this.streams = new Map();
    this.stopwatch = new Stopwatch(({ name, category, stream, details }, start, end) =>
      this.add('work', [name, category, stream, details, start, end]),
    );
    // Hooks take effect at the next native call. With none between them, all start together.
    const calls = new Map();
    for (const call of settings.calls) {
      for (const address of this.addressesOf(call)) {
        if (!calls.has(String(address))) calls.set(String(address), call);
      }
    }
    for (const [address, call] of calls) this.hook(ptr(address), call);
  }

  report(memory = this.memory()) {
    this.stopwatch.collect(false);
    const { news } = this;
    this.news = noNews();
    return JSON.stringify({ ...news, memory });
  }

  lastReport() {
    Interceptor.detachAll();
    const memory = this.memory();
    this.stopwatch.forgetContexts();
    return this.report(memory);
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

  enter(call, words, thread) {
    const entered = { thread, words: Array.from({ length: call.wordCount }, (_, n) => words[n]) };
    if (call.endsContext) this.stopwatch.forgetContexts();
    if (call.endsModule) this.names.clear();
    if (call.image !== null) entered.image = words[call.image];
    if (call.work !== null) {
      const [category, stream, kernel, amount, streamField] = call.work;
      let handle = stream === null ? NULL : words[stream];
      if (streamField && !handle.isNull()) handle = handle.add(streamField).readPointer();
      if (handle.isNull() && call.perThread) handle = PER_THREAD_STREAM;
      const details = amount === null ? {} : { bytes: Number(words[amount[0]]) * amount[1] };
      entered.work = { name: call.family, category, stream: this.number(handle, thread), details };
      entered.kernel = kernel === null ? null : words[kernel];
      entered.timing = this.stopwatch.start(handle);
    }
    entered.start = this.now();
    return entered;
  }

  leave(call, { thread, words, start, image, timing, kernel, work }, result) {
    const end = this.now();
    const succeeded = result === 0;
    if (timing) this.stopwatch.stop(timing, succeeded ? Object.assign(work, { start }) : null);
    if (timing && succeeded && kernel) work.name = this.nameOf(kernel);
    const memory = succeeded ? pointedAt(words, call.pointers) : {};
    this.add('calls', [call.slot, thread, start, end, result, words, memory]);
    if (succeeded && image && settings.wantsImages) {
      if (call.imageIsPath) send({ type: 'file', origin: image.readCString() });
      else sendImage(call.symbol, ...extentOf(image));
    }
  }

  add(kind, entry) {
    if (this.news[kind].length >= MOST_ENTRIES) this.news.dropped++;
    else this.news[kind].push(entry);
  }

  // A launch takes a function, or a kernel of a library in its place.
  nameOf(handle) {
    const key = String(handle);
    if (!this.names.has(key)) this.names.set(key, functionName(handle) ?? kernelName(handle));
    return this.names.get(key) ?? `kernel at ${key}`;
  }

  number(stream, thread) {
    const name = stream.equals(PER_THREAD_STREAM) ? `stream of ${thread}` : `stream ${stream}`;
    if (!this.streams.has(name)) {
      this.add('streams', [this.streams.size, name]);
      this.streams.set(name, this.streams.size);
    }
    return this.streams.get(name);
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

  // In nanoseconds.
  now() {
    clockGettime(CLOCK_MONOTONIC, this.scratch);
    const [seconds, nanoseconds] = [this.scratch.readU64(), this.scratch.add(8).readU64()];
    return seconds.toNumber() * 1e9 + nanoseconds.toNumber();
  }
}

function noNews() {
  return { calls: [], work: [], streams: [], dropped: 0 };
}

// Bytes by address. They must be read now, since the caller is free to reuse them.
function pointedAt(words, pointers) {
  const memory = {};
  for (const [position, size] of pointers.filter(([position]) => !words[position].isNull())) {
    try {
      memory[words[position]] = Array.from(new Uint8Array(words[position].readVolatile(size)));
    } catch {
      // The pointer is shown instead.
    }
  }
  return memory;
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
