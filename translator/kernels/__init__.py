"""The kernels of the libraries, written once in the native subset for every target.

A kernel is `function(work, thread, block)`, in a grid of one dimension. `work` is its one
parameter. A `static` record is the block's shared memory, and a `local` one is not zeroed.
"""
