"""Explanation selectors."""
