"""The banded global alignment kernel (Eqs. 1, 2 and 5)."""
