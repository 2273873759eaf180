import warnings

# Shiny imports a deprecated module of opentelemetry, and here a warning is an error.
with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    import shiny  # noqa: F401
