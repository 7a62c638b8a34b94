"""Loading any model, preparing images for it, and running it. Training and prediction both use these."""
