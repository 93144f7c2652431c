"""Files into corpora."""
