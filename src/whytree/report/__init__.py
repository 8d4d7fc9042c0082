"""The interactive report: one HTML file, put together from `assets/` with no build step."""
