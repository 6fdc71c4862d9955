"""Refills docs/performance.md from the benchmarks' JSON: python -m scripts.performance FILES."""
