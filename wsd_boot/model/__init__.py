"""A trained model: what it holds for each word, how it decides, and how it is saved."""
