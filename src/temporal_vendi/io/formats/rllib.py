"""What RLlib packs into its offline data. Its pickles are taken apart as bytes, and never run."""

import base64
import pickletools
import re
from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa

from temporal_vendi.core.extras import require
from temporal_vendi.core.rollouts import Rollouts
from temporal_vendi.io.layout.groups import from_groups
from temporal_vendi.io.request import Request
from temporal_vendi.io.table import Table
from temporal_vendi.io.views import in_memory


def is_packed(cell: Any) -> bool:
    return isinstance(cell, str) and cell.startswith("BCJNG")  # how an LZ4 frame begins


def unpacked(cell: str) -> list[Any]:
    """The array in a cell that is base64 of a compressed pickle."""
    content = pa.input_stream(pa.py_buffer(base64.b64decode(cell)), "lz4").read()
    parts = [value for _, value, _ in pickletools.genops(content) if value is not None]
    kinds = [part for part in parts if isinstance(part, str) and re.fullmatch(r"[biuf]\d", part)]
    if "_frombuffer" not in parts or len(kinds) != 1 or parts[-1] != "C" or ">" in parts:
        raise ValueError("it holds packed binary: in RLlib, set output_compress_columns=[]")
    numbers = next(part for part in parts if isinstance(part, bytes | bytearray))
    shape = parts[len(parts) - parts[::-1].index(-1) + 1 : -1]  # after the type's own fields
    return np.frombuffer(numbers, kinds[0]).reshape(shape).tolist()


def read_episodes(table: Table, request: Request) -> Rollouts:
    """Each `item` is a stretch of an episode as msgpack, and later files may repeat it."""
    msgpack = require("msgpack", "formats")
    steps: dict[str, Any] = defaultdict(lambda: {"observations": {}, "actions": {}, "rewards": {}})
    whole = {}
    for cell in table.column("item").to_pylist():
        chunk = msgpack.unpackb(cell, object_hook=_array, strict_map_key=False)
        for name, known in (episode := steps[chunk["id_"]]).items():
            values = chunk[name]["data"][chunk[name]["lookback"] :]
            known.update(enumerate(values, chunk["t_started"]))
        is_over = chunk["is_terminated"] or chunk["is_truncated"]
        if is_over and len(episode["observations"]) == chunk["t"] + 1:
            whole[chunk["id_"]] = in_memory({name: [*v.values()] for name, v in episode.items()})
    if count := len(steps) - len(whole):
        request.warnings.append(f"{count:,} episodes lack some of their steps, and were left out")
    return from_groups(whole.values(), request, list(whole))


def _array(record: dict[Any, Any]) -> Any:
    if b"nd" not in record or record.get(b"kind"):  # other kinds are pickles
        return record
    return np.frombuffer(record[b"data"], record[b"type"]).reshape(record.get(b"shape", ()))
