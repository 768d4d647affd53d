"""Every arithmetic form of PTX, against results recorded on NVIDIA hardware."""
