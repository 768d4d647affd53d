"""`--verify`: runs each launch on the GPU and again on the CPU, and compares what they wrote."""
