"""What a write-up needs from the rows, taken while an effect is made: sums over many people, in plain containers."""
