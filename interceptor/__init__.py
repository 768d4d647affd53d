"""Gets the runtime into a process. `docs/interception.md` describes how."""
