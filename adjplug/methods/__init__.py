"""The two methods, and what their results share."""
