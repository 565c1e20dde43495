"""The release, which saved models record."""

RELEASE = "0.2.0"
