"""Population training: Figs. 5 to 7 and Tables 3 and 4 of DDM's appendix, and return by TVS."""
