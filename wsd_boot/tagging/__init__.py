"""The one batch function that every interface tags with, and its output formats."""
