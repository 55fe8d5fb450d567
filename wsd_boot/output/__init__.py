"""Records as tables, JSON Lines, CSV, Parquet and HTML."""
