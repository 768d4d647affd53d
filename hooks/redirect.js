// Watches modules load, and makes the CUDA functions in each jump to the gate's stubs.
//
// The observer runs under the loader's lock, before a module's constructors. It asks nothing of
// Frida's other threads or of a controller, so it also works in a forked child.

const PLAN_PATIENCE_MS = 300000;
const STAT_BYTES = 144;
const STAT_IDENTITY = { device: 0, inode: 8, size: 48, changedSeconds: 104, changedNanos: 112 };

class Redirector {
  // Plans that are known beforehand go by the module's address.
  constructor(knownPlans = {}) {
    this.knownPlans = knownPlans;
    this.holdsCuda = gateFunction('holdsCuda', 'int', ['pointer'], EXCLUSIVE);
    this.ask = gateFunction('ask', 'pointer', ['pointer', 'pointer', 'int'], EXCLUSIVE);
    this.release = gateFunction('release', 'void', ['pointer'], EXCLUSIVE);
    this.refuse = gateFunction('refuse', 'void', ['pointer', 'pointer'], EXCLUSIVE);
    this.stubs = gate.getExportByName(settings.symbols.stubs);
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
      if (plan.patches?.length) this.patch(module, plan);
    } catch (error) {
      const name = JSON.stringify(module.path); // With control codes spelled out.
      refusal = `cannot take over the CUDA runtime in ${name}: ${error.message}`;
    }
    if (refusal) this.refuse(module.base, Memory.allocUtf8String(refusal));
  }

  planFor(path) {
    const kept = `${settings.plans}/${this.identity(path)}`;
    try {
      return JSON.parse(File.readAllText(kept));
    } catch {
      return this.makePlan(path, kept);
    }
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

  patch(module, { patches, sample }) {
    const [first] = patches[0];
    const [last, lastCode] = patches[patches.length - 1];
    const start = module.base.add(first);
    if (toHex(start.readByteArray(sample.length / 2)) !== sample) {
      throw new Error('its file has changed since it was loaded');
    }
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
}

function fromHex(text) {
  return text.match(/../g).map((pair) => parseInt(pair, 16));
}
