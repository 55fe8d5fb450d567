"""The default learner: contextual vectors guide the bootstrap, and rules learn from the result."""

from wsd_boot.learners.guided.learner import Guided

__all__ = ["Guided"]
