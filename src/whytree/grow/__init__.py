"""The one growth loop, and the rows in memory that it usually runs on."""
