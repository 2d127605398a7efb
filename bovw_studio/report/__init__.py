"""The level, the sentences, the figures and the HTML report."""
