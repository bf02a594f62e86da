"""Compares `cudafit check` with what really happens in mutated environments. See docs/differential.md."""
