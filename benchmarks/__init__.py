"""Measurements beside peers. Run each from the checkout: python -m benchmarks.NAME --help"""
