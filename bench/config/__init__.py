"""From overrides and YAML files to checked settings, and the objects that they name."""
