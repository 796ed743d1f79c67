"""How labels change scores."""
