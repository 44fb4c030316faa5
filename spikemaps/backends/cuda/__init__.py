"""The fused compiler's emitter for numba-cuda: a thread block runs an individual, in one launch.

=========== ===================================================================================
`emit`      writes the kernel's body. `threads` deals out the work, `spikes` passes spikes on,
            `pipeline` hides the latency of memory, and `barriers` keeps threads in step
`kernel`    places the arrays around that body; it calls `runtime`
`batch`     runs many copies of a network, by way of `device`
=========== ===================================================================================

`backend` and `codegen` are the ways in. Importing any module but `runtime` needs no numba-cuda.
"""
