"""NVIDIA's libraries beside libcuda and libcudart. None of this is imported until one is called."""
