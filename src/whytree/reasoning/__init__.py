"""Why: the reason behind a prediction, and the arithmetic behind a split."""
