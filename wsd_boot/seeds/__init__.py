"""The senses that a user wants told apart, and the seeds that point at each."""
