"""Serves one model version: resolves requests, steps the engines, and picks among drafts."""
