"""Device built-ins: operations that a target may lack, written in the native subset.

On the CPU they run as 32-lane vectors, so they avoid branches and tables.
"""
