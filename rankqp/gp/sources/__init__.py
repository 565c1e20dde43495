"""What the ranking says of each row, before any label is seen."""
