"""Running a user's model, of any kind, over a benchmark's images."""
