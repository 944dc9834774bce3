"""The configuration's types and bounds, and the sweeps over it. The values are in conf/."""
