"""Posts that go out at a local time: when, in which zone, and the loop that queues them."""
