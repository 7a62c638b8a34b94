"""Reading and writing predictions: one score an image and run."""
