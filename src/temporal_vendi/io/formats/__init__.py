"""A file for each format. Each gives a table or named arrays, which `layout` divides."""
