"""Finds device code in files and in memory. Imports nothing: the runtime loads part of it."""
