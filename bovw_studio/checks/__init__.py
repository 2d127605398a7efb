"""What can be learned of a dataset without any model. `catalogue.py` lists the checks."""
