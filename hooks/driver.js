// Calls into NVIDIA's driver from the agent. Each gives null where the driver gives an error.

const driver = Process.getModuleByName(settings.driver);

// `traps` keeps these calls out of our own hooks.
function driverFunction(name, parameterCount, scheduling = 'exclusive') {
  const address = driver.findExportByName(name);
  if (address === null) return () => -1;
  const parameters = Array(parameterCount).fill('pointer');
  return new NativeFunction(address, 'int', parameters, { scheduling, traps: 'none' });
}

// For a function whose first parameter is its output.
function driverGetter(name, parameterCount, read) {
  const call = driverFunction(name, parameterCount);
  const output = Memory.alloc(8);
  return (...inputs) => (call(output, ...inputs) === 0 ? read(output) : null);
}

const readPointer = (place) => place.readPointer();

// Before `cuInit`, this fails without side effects.
const deviceCount = driverGetter('cuDeviceGetCount', 1, (place) => place.readS32());

rpc.exports = { isInitialized: () => deviceCount() !== null };
