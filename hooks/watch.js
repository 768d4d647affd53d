// Reports what a process does to `zluda attach`. A `Watcher` from the script before supplies it.
//
// Reports are made on request, so nothing piles up here while `attach` is stopped.

const watcher = new Watcher();

function sendImage(origin, address, size) {
  send({ type: 'image', origin }, address.readByteArray(size));
}

function report() {
  send({ type: 'report', text: watcher.report() });
}

rpc.exports = {
  report,

  // Frida calls this when the script is unloaded, `attach` is gone, or the process calls `exit`.
  dispose() {
    try {
      report();
      watcher.stop();
    } finally {
      // Not before now: the hook on `exit` is what brings the last report about.
      if (settings.agentStays) restoreLibc();
    }
  },
};
