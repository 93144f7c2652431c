"""The engines, each in a folder that describes it, and the registry that lists them."""
