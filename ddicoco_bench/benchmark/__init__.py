"""A benchmark is a table with one row an image: DDI-CoCo, MILK10k, the demo set, or a user's own folder."""
