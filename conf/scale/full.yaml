# @package _global_
# The published size: the defaults as they stand.
