"""Telling people what needs them: the rules, and the channels."""
