"""The jobs, each a short sequence of the steps that the other packages provide."""
