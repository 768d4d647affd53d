"""Code generators: IR in, LLVM text and machine code out."""
