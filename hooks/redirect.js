// Watches modules load, and makes the CUDA functions in each go to the gate, as its plan says.
//
// The observer runs under the loader's lock, before a module's constructors. It asks nothing of
// Frida's other threads or of a controller, so it also works in a forked child.

const PLAN_PATIENCE_MS = 300000;
const STAT_BYTES = 144;
const STAT_IDENTITY = { device: 0, inode: 8, size: 48, changedSeconds: 104, changedNanos: 112 };
const CALL = [0xff, 0x15]; // Through a pointer, whose distance from the call's end follows.
const JUMP = [0xff, 0x25];
const CALL_BYTES = 6;
const FAR_BYTES = CALL_BYTES + Process.pointerSize;
const THUNK_BYTES = 256;
const ORIGINAL_OFFSET = 16; // As in runtime/libraries/real.py.

class Redirector {
  // Plans that are known beforehand go by the module's address.
  constructor(knownPlans = {}) {
    this.knownPlans = knownPlans;
    this.holdsCuda = gateFunction('holdsCuda', 'int', ['pointer'], EXCLUSIVE);
    this.ask = gateFunction('ask', 'pointer', ['pointer', 'pointer', 'int'], EXCLUSIVE);
    this.release = gateFunction('release', 'void', ['pointer'], EXCLUSIVE);
    this.refuse = gateFunction('refuse', 'void', ['pointer', 'pointer'], EXCLUSIVE);
    this.stubs = gate.getExportByName(settings.symbols.stubs);
    this.libraryEntry = gate.getExportByName(settings.symbols.libraryEntry);
    this.thunks = []; // Frida frees memory that nothing refers to.
    this.stat = libcFunction('stat', 'int', ['pointer', 'pointer']);
  }

  // Frida reports the modules that are already there first.
  watch() {
    Process.attachModuleObserver({ onAdded: (module) => this.redirect(module) });
    this.knownPlans = {};
  }

  redirect(module) {
    if (!this.holdsCuda(module.base)) return;
    let refusal;
    try {
      const path = module.path.replace('/proc/self/', `/proc/${Process.id}/`);
      const plan = this.knownPlans[module.base] ?? this.planFor(path);
      refusal = plan.refusal;
      if (plan.sample) requireSample(module, plan.sample);
      if (plan.patches?.length) this.patch(module, plan);
      if (plan.replaced) this.replace(module, plan);
      if (plan.wrapped) this.wrap(module, plan);
    } catch (error) {
      const name = JSON.stringify(module.path); // With control codes spelled out.
      refusal = `cannot take over the CUDA runtime in ${name}: ${error.message}`;
    }
    if (refusal) this.refuse(module.base, Memory.allocUtf8String(refusal));
  }

  planFor(path) {
    const kept = `${settings.plans}/${this.identity(path)}`;
    try {
      const [, checksum, text] = File.readAllText(kept).match(/^(\w+) (.*)$/);
      if (Checksum.compute('sha256', text) === checksum) return JSON.parse(text);
    } catch {} // It is missing or damaged.
    return this.makePlan(path, kept);
  }

  identity(path) {
    const status = Memory.alloc(STAT_BYTES);
    if (this.stat(Memory.allocUtf8String(path), status) !== 0) throw new Error('its file is gone');
    const fields = Object.values(STAT_IDENTITY);
    return fields.map((offset) => status.add(offset).readU64().toString(16)).join('-');
  }

  makePlan(path, kept) {
    const [task, request] = ['plan', `${kept}:${path}`].map((text) => Memory.allocUtf8String(text));
    const answer = this.ask(task, request, PLAN_PATIENCE_MS);
    const lastLine = answer.readCString().trim().split('\n').pop();
    this.release(answer);
    if (!lastLine.startsWith('{')) throw new Error(lastLine || 'the locator did not answer');
    return JSON.parse(lastLine);
  }

  patch(module, { patches }) {
    const [first] = patches[0];
    const [last, lastCode] = patches[patches.length - 1];
    const start = module.base.add(first);
    const decoded = new Map(); // Nearly all patches have the same code.
    const size = last - first + lastCode.length / 2 + Process.pointerSize;
    Memory.patchCode(start, size, (writable) => {
      for (const [offset, code, slot] of patches) {
        if (!decoded.has(code)) decoded.set(code, fromHex(code));
        const place = writable.add(offset - first);
        place.writeByteArray(decoded.get(code));
        place.add(code.length / 2).writePointer(this.stubs.add(slot * settings.stubBytes));
      }
    });
  }

  replace(module, { replaced, cell, zeroed }) {
    const first = replaced[0];
    const size = replaced[replaced.length - 1] + FAR_BYTES - first;
    Memory.patchCode(module.base.add(first), size, (writable) => {
      writable.add(cell - first).writePointer(this.libraryEntry);
      for (const offset of replaced) {
        const distance = cell - offset - CALL_BYTES;
        writable.add(offset - first).writeByteArray(CALL).add(CALL.length).writeS32(distance);
      }
    });
    for (const place of zeroed.map((offset) => module.base.add(offset))) {
      Memory.protect(place, Process.pointerSize, 'rw-');
      place.writeU64(0);
    }
  }

  // A function calls its thunk, which goes on to the gate. The displaced instructions lie behind.
  wrap(module, { wrapped }) {
    const size = Math.ceil((wrapped.length * THUNK_BYTES) / Process.pageSize) * Process.pageSize;
    const thunks = Memory.alloc(size);
    Memory.protect(thunks, size, 'rwx');
    this.thunks.push(thunks);
    wrapped.forEach((offset, index) => {
      const [entry, thunk] = [module.base.add(offset), thunks.add(index * THUNK_BYTES)];
      writeFar(thunk, JUMP, this.libraryEntry);
      displace(entry, thunk.add(ORIGINAL_OFFSET));
      Memory.patchCode(entry, FAR_BYTES, (writable) => writeFar(writable, CALL, thunk));
    });
  }
}

function requireSample(module, [offset, bytes]) {
  if (toHex(module.base.add(offset).readByteArray(bytes.length / 2)) !== bytes) {
    throw new Error('its file has changed since it was loaded');
  }
}

function writeFar(place, opcode, target) {
  place.writeByteArray([...opcode, 0, 0, 0, 0]).add(CALL_BYTES).writePointer(target);
}

// Copies the instructions that a far call will overwrite, and then jumps back behind them.
function displace(entry, copy) {
  const writer = new X86Writer(copy);
  const relocator = new X86Relocator(entry, writer);
  let length = 0;
  while (length < FAR_BYTES && !relocator.eoi) length = relocator.readOne();
  relocator.writeAll();
  writer.putJmpAddress(entry.add(length));
  writer.flush();
}

function fromHex(text) {
  return text.match(/../g).map((pair) => parseInt(pair, 16));
}
