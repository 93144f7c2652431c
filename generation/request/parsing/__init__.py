"""From what people type to a `Request`."""
