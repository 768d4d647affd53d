// Times work on NVIDIA's streams, between two events of our own.

const MOST_PENDING = 4096;
const NOT_READY = 600;
const RELAXED_CAPTURE = 2;

const createEvent = driverGetter('cuEventCreate', 2, readPointer);
const currentContext = driverGetter('cuCtxGetCurrent', 1, readPointer);
const destroyEvent = driverFunction('cuEventDestroy_v2', 1);
const elapsedTime = driverFunction('cuEventElapsedTime', 3);
const exchangeCaptureMode = driverFunction('cuThreadExchangeStreamCaptureMode', 1);
const isCapturing = driverFunction('cuStreamIsCapturing', 2);
// This one waits while the stream is full, maybe for another thread that wants the script's lock.
const recordEvent = driverFunction('cuEventRecord', 2, 'cooperative');

class Stopwatch {
  // `finished` gets each piece of work back, with its start and its end in nanoseconds.
  constructor(finished) {
    this.finished = finished;
    this.scratch = Memory.alloc(8);
    this.spareEvents = new Map(); // By context.
    this.pending = [];
    this.streamEnds = new Map();
    // Otherwise a look at an event would spoil a graph that another thread is capturing.
    exchangeCaptureMode(this.scratch.writeU32(RELAXED_CAPTURE));
  }

  // Gives null for a stream that only captures, since nothing will run now.
  start(stream) {
    if (isCapturing(stream, this.scratch) !== 0 || this.scratch.readU32() !== 0) return null;
    const context = currentContext();
    if (context === null || context.isNull()) return null;
    this.context = context;
    const timing = { stream, context: String(context), events: [] };
    if (this.pending.length < MOST_PENDING) this.mark(timing);
    return timing;
  }

  // `work` is null if the call failed.
  stop(timing, work) {
    if (work !== null && timing.events.length === 1) this.mark(timing);
    if (timing.events.length === 2) this.pending.push({ ...timing, work });
    else this.finish({ ...timing, work }, 0);
  }

  // With `all`, what is still running is given up on, and counts with no duration.
  collect(all) {
    const busyStreams = new Set();
    this.pending = this.pending.filter((timing) => {
      const stream = timing.work.stream;
      const status = busyStreams.has(stream)
        ? NOT_READY
        : elapsedTime(this.scratch, ...timing.events);
      if (status === NOT_READY && !all) return busyStreams.add(stream);
      this.finish(timing, status === 0 ? this.scratch.readFloat() * 1e6 : 0);
      return false;
    });
  }

  // Our events die with their context, and must not be touched afterwards.
  forgetContexts() {
    this.collect(true);
    this.spareEvents.forEach((events) => events.forEach((event) => destroyEvent(event)));
    this.spareEvents.clear();
    this.context = undefined;
  }

  mark(timing) {
    const event = this.spares(timing).pop() ?? createEvent(NULL);
    if (event === null) return;
    if (recordEvent(event, timing.stream) === 0) timing.events.push(event);
    else destroyEvent(event);
  }

  // Events give durations only. Work is taken to start once it is issued and its stream is free.
  finish(timing, duration) {
    const { work } = timing;
    this.spares(timing).push(...timing.events);
    if (work === null) return;
    const start = Math.max(work.start, this.streamEnds.get(work.stream) ?? 0);
    this.streamEnds.set(work.stream, start + duration);
    this.finished(work, start, start + duration);
  }

  spares({ context }) {
    if (!this.spareEvents.has(context)) this.spareEvents.set(context, []);
    return this.spareEvents.get(context);
  }
}
