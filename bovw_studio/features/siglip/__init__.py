"""SigLIP (Zhai et al., 2023), which puts images and text in one space."""
