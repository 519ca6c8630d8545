"""Hostility: how much a row's surroundings belong to other classes."""
