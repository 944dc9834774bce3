"""Which files each target needs, and the cache folder of each. It runs nothing."""
