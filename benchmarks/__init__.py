"""Benchmarks. Figures are ratios within one run, since absolute times drift."""
