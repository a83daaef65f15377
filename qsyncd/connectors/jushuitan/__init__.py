"""Jushuitan (聚水潭), as a source and a target."""
