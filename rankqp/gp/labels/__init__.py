"""The model of the labels: their link, their likelihood, and its inference."""
