"""CUDA's behaviour over a small back-end contract. Runs inside the application."""
