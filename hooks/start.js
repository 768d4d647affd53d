// The agent under `zluda-run`, where the gate is already loaded and waits for this to finish.

restoreLibc();
settleIn();
new Redirector().watch();
