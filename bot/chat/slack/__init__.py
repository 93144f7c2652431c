"""Slack, over Socket Mode or HTTP, for one workspace or many."""
