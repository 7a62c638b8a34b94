"""AUCs, rates, intervals and tests, on arrays. Nothing here knows of skin."""
