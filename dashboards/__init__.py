"""The figures, and the Dash app that shows them."""
