"""From columns of text to exact integers, and back to the user's units."""
