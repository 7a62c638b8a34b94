"""Finding a lesion where there is no mask."""
