"""Does to manifests what the controllers and the API server would do: makes pods of them, and fills in defaults."""
