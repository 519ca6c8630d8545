"""Findings as plain data, for the commands, the JSON and the page alike."""
