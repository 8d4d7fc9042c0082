import os

from hypothesis import HealthCheck, settings

# Tests exercise the compiled engine, unless one asks for the interpreted path.
os.environ.setdefault("WHYTREE_COMPILE", "always")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
