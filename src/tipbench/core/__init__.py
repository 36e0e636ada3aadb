"""The little that every other package needs."""
