"""Reviews in verse: GPT-2, held to a form by a pronouncing dictionary."""
