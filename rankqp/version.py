"""The release, which saved models record."""

RELEASE = "0.1.0"
