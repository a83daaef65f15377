"""Wangdiantong (旺店通) enterprise edition, as a source."""
