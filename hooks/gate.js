// Calls into the gate, which is loaded first if the process lacks it.

const gate = Process.findModuleByName(settings.gate.split('/').pop()) ?? Module.load(settings.gate);

function gateFunction(name, result, parameters, options = {}) {
  const address = gate.getExportByName(settings.symbols[name]);
  return new NativeFunction(address, result, parameters, options);
}

// Gives the runtime's function that answers `zluda attach`.
function bootRuntime() {
  const observer = gateFunction('boot', 'pointer', [])();
  if (observer.isNull()) throw new Error('the runtime did not start; see its standard error');
  return observer;
}
