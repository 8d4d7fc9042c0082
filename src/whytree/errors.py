"""The error that whytree raises for a mistake the user can fix."""


class WhytreeError(ValueError):
    """Bad input or options. The message names the cause and, where there is one, the fix."""
