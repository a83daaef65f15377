"""The vendors. The engine sees only the protocols in `base`."""
