"""Giving a clip people and speakers with local models."""
