"""The same agent, built on each framework."""
