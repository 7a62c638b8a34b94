"""The page on which a labeller picks points, and its server."""
