"""GPT-2 with PPLM steering: the only part of `generation` that imports torch."""
