"""Kingdee Cloud Galaxy (金蝶云星空), as a source and a target."""
