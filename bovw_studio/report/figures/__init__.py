"""Exports: matplotlib figures, CSV tables and the HTML report."""
