"""Find seeds, check them, label what helps most, and see what a model learned."""
