"""What the paper of a trial prints, and the weights that make the rows resemble its participants."""
