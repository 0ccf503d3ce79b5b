"""Hand-optimised and third-party alternatives to flipfast. No module in this package imports flipfast."""
