"""Experiments declared as data: systems by data sets, as tables and plots."""
