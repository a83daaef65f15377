"""Moves stock documents between warehouse systems, Kingdee and SQL, exactly once."""
