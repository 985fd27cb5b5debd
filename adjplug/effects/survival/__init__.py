"""Effects on a time to an event. `censoring` weights the rows, `risks` completes them, and `study` compares arms."""
