"""From raw text to what is round a target: occurrences, tokens and features."""
