// Moves a running process onto the runtime, and stays in it for the libraries that it loads later.

// Gives false if an agent is there already.
function adopt() {
  const { environment = {}, standIns = [], knownPlans = {}, registrations = [] } = settings;
  if (!gateFunction('beginAttaching', 'int', [])()) return false;
  try {
    const setenv = libcFunction('setenv', 'int', ['pointer', 'pointer', 'int']);
    for (const pair of Object.entries(environment)) {
      setenv(...pair.map((text) => Memory.allocUtf8String(text)), 1);
    }
    // The loader matches a soname against what is loaded before it searches any folder.
    standIns.forEach((path) => Module.load(path));
    // Booting first keeps the time between the patches and the registrations short.
    bootRuntime();
    new Redirector(knownPlans).watch();
    registrations.forEach(registerAgain);
  } finally {
    gateFunction('endAttaching', 'void', [])();
  }
  settleIn();
  return true;
}

// These constructors told NVIDIA's cudart about their kernels. Now their calls reach ours.
function registerAgain({ constructors, counters }) {
  counters.forEach((address) => ptr(address).writeU32(0));
  constructors.forEach((address) => new NativeFunction(ptr(address), 'void', [])());
}

rpc.exports = { adopt };
