"""How good scores are: average precision, intervals and confusion."""
