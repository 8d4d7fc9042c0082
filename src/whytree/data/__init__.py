"""From files and frames to the arrays that the engine reads, and back to files."""
