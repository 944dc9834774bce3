"""What pushes the learners apart."""
