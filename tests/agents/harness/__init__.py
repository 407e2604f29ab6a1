"""Runs real coding agents offline, against a scripted model."""
