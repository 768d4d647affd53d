// Calls into the C library, and undoes what Frida does to it.

const libc = Process.getModuleByName('libc.so.6');

// Holding the script's lock throughout keeps calls that come from the loader in order.
const EXCLUSIVE = { scheduling: 'exclusive', exceptions: 'propagate' };

function libcFunction(name, result, parameters) {
  return new NativeFunction(libc.getExportByName(name), result, parameters, EXCLUSIVE);
}

// Frida's agent catches SIGSEGV, SIGABRT and their kin, and diverts `sigaction` to stay in front.
// That swallows a signal that is raised rather than caused, and slows every handled fault. It also
// holds up `exit`, even in the child of `vfork`. This release has no option against either.
function restoreLibc() {
  const CAUGHT_SIGNALS = [4, 5, 6, 7, 8, 11, 31];
  const SIGACTION_BYTES = 152;

  const hooks = ['signal', 'sigaction', 'exit', '_exit', 'abort'].map(originalCode);
  if (hooks.includes(null)) return;
  const sigaction = libcFunction('sigaction', 'int', ['int', 'pointer', 'pointer']);
  // While it is still diverted, `sigaction` tells the application's handlers.
  const actions = CAUGHT_SIGNALS.map((number) => {
    const action = Memory.alloc(SIGACTION_BYTES);
    sigaction(number, NULL, action);
    return action;
  });
  for (const { address, code } of hooks) {
    Memory.patchCode(address, code.byteLength, (writable) => writable.writeByteArray(code));
  }
  CAUGHT_SIGNALS.forEach((number, index) => sigaction(number, actions[index], NULL));
}

// What a hook has overwritten, or null if the library's file was upgraded since it was loaded.
function originalCode(name) {
  const [HOOK_BYTES, COMPARED_BYTES] = [16, 32];
  const address = libc.getExportByName(name);
  const file = new File(libc.path, 'rb');
  file.seek(address.sub(libc.base).toInt32()); // glibc's code lies at its own file offset.
  const [code, following] = [file.readBytes(HOOK_BYTES), file.readBytes(COMPARED_BYTES)];
  file.close();
  const loaded = address.add(HOOK_BYTES).readByteArray(COMPARED_BYTES);
  return toHex(following) === toHex(loaded) ? { address, code } : null;
}

function toHex(buffer) {
  return Array.from(new Uint8Array(buffer), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

// For an agent that stays.
function settleIn() {
  renameAgent();
  const [SET_FLAGS, CLOSE_ON_EXEC, USUAL_LIMIT] = [2, 1, 1024];
  const fcntl = libcFunction('fcntl', 'int', ['int', 'int', '...', 'int']);
  for (let descriptor = 3; descriptor < USUAL_LIMIT; descriptor++) {
    if (Cloak.hasFileDescriptor(descriptor)) fcntl(descriptor, SET_FLAGS, CLOSE_ON_EXEC);
  }
}

// The loader knows Frida's agent as /proc/self/fd/N, long after N was closed. It would hand the
// agent to whoever loads that path next, a later attach included, and gdb would open its own N.
function renameAgent() {
  const LINK_MAP = { name: 8, next: 24, requestedNames: 56 };
  const first = Module.getGlobalExportByName('_r_debug').add(8).readPointer();
  let agent = null;
  for (let map = first; !map.isNull(); map = map.add(LINK_MAP.next).readPointer()) {
    const name = map.add(LINK_MAP.name).readPointer().readCString();
    if (name.startsWith('/proc/self/fd/')) agent = map;
  }
  if (agent === null) return;
  const requested = agent.add(LINK_MAP.requestedNames).readPointer();
  for (const name of [agent.add(LINK_MAP.name), requested]) {
    name.readPointer().writeUtf8String('frida-agent');
  }
}
