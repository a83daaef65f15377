"""The vendors. The engine sees only the protocols in `sources` and `targets`."""
