"""The little that every other package needs."""

VERSION = "0.3.0"
