"""The gate: native code that every process under `zluda-run` loads before anything else."""
