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
    // Not before now: the hook on `exit` is what brings a process's last report about.
    if (settings.agentStays) restoreLibc();
  }
}

// Frida calls `dispose` when the process calls `exit`, or the other end is gone.
rpc.exports = { report, finish, dispose: finish };
