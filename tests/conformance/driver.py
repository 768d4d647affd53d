"""Just enough of CUDA's driver API to run PTX over numpy arrays."""

import ctypes
from ctypes import byref, c_size_t, c_uint64, c_void_p

HEADER = ".version 8.2\n.target sm_90\n.address_size 64\n"


class Driver:
    def __init__(self):
        self._library = ctypes.CDLL("libcuda.so.1")
        context = c_void_p()
        self._call("cuInit", 0)
        self._call("cuDevicePrimaryCtxRetain", byref(context), 0)
        self._call("cuCtxSetCurrent", context)

    def device_name(self):
        name = ctypes.create_string_buffer(256)
        self._call("cuDeviceGetName", name, len(name), 0)
        return name.value.decode()

    def run(self, text, kernel, blocks, block_shape, *arrays):
        """The kernel takes a device copy of each array, and each is copied back."""
        module, function = c_void_p(), c_void_p()
        self._call("cuModuleLoadData", byref(module), text.encode())
        self._call("cuModuleGetFunction", byref(function), module, kernel.encode())
        copies = [(c_uint64(), c_void_p(a.ctypes.data), c_size_t(a.nbytes)) for a in arrays]
        for device, host, size in copies:
            self._call("cuMemAlloc_v2", byref(device), size)
            self._call("cuMemcpyHtoD_v2", device, host, size)
        parameters = (c_void_p * len(copies))(*(ctypes.addressof(copy[0]) for copy in copies))
        shape = blocks, 1, 1, *block_shape
        self._call("cuLaunchKernel", function, *shape, 0, None, parameters, None)
        for device, host, size in copies:
            self._call("cuMemcpyDtoH_v2", host, device, size)
            self._call("cuMemFree_v2", device)
        self._call("cuModuleUnload", module)

    def _call(self, name, *arguments):
        if code := getattr(self._library, name)(*arguments):
            raise RuntimeError(f"{name} returned {code}")
