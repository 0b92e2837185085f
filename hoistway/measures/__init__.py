"""The figures that lift engineers use, worked out from a run's records."""
