"""The thesis's studies, on a project's own landings."""
