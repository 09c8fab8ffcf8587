"""How the analysis screen works: its state, and the cards that are drawn from it."""
