"""Suites, the runner, statistics, reports and studies."""
