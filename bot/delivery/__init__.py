"""From a queued job to a posted message, and votes read back from it."""
