"""The host side over an API that is shaped like CUDA's driver API, as HIP is."""
