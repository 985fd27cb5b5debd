"""From a set to a number: the estimate with its influence values, overlap, and checks of a set's bias."""
