// Reports what a process does to `zluda attach`. A `Watcher` from the script before supplies it.
//
// Reports are made on request, so nothing piles up here while `attach` is stopped.

const watcher = new Watcher();
let hasFinished = false;

function sendImage(origin, address, size) {
  send({ type: 'image', origin }, address.readByteArray(size));
}

function report() {
  if (!hasFinished) send({ type: 'report', text: watcher.report() });
}

function finish() {
  if (hasFinished) return;
  hasFinished = true;
  try {
    send({ type: 'report', text: watcher.lastReport() });
  } finally {
    // No sooner, since the hook on `exit` brings a process's last report about. No later, since
    // Frida would unmap its hooks while a thread may still be inside one.
    restoreLibc();
  }
}

// Frida calls `dispose` when the process calls `exit`, or the other end is gone.
rpc.exports = { report, finish, dispose: finish };
