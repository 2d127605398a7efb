"""What a model looked at: importances, evidence and heat-maps."""
