"""Typed findings, and what is built from them: explanations, the evaluation, the page."""
