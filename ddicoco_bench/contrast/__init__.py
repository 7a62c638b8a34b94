"""Contrast from points, masks or found lesions, and editing a lesion's contrast."""
