"""The modes: groups of episodes that are clearly apart. They rest on no score."""
