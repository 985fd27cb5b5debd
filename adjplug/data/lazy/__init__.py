"""Tables that stay in their engine: a weighted sample of their rows, and sums over all of them."""
