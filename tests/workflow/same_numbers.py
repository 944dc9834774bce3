"""Check that two working folders hold the same tables: python same_numbers.py A B"""

import sys
from pathlib import Path


def tables(folder):
    """Every run's tables, less the measured times of Fig. 10."""
    return {
        path.relative_to(folder): [
            line for line in path.read_text().splitlines() if not line.startswith("fig10_")
        ]
        for path in Path(folder).glob("results/runs/*/*.csv")
        if path.name != "fig10.csv"
    }


if __name__ == "__main__":
    first, second = map(tables, sys.argv[1:])
    different = [str(name) for name in first | second if first.get(name) != second.get(name)]
    if different or not first:
        sys.exit(f"Tables differ: {different or 'there are none'}")
    print(f"All {len(first)} tables are equal.")
