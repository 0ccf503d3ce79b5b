"""Proves minima where no fused kernel applies. selection.py lists the methods of proof, and decoder.py runs them."""
