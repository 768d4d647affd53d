"""CUDA's behaviour, once for both of its APIs and for every back end."""
