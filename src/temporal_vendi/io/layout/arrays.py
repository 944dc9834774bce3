"""Episodes from named arrays: a group for each, flat rows with their ends, or a batch."""

import re
from dataclasses import replace

from temporal_vendi.core import limits
from temporal_vendi.core.names import STATE_KEYS, listed
from temporal_vendi.core.rollouts import Rollouts, concatenated
from temporal_vendi.io.layout import batches, flat
from temporal_vendi.io.layout.entries import Arrays, entry_widths, state_entries
from temporal_vendi.io.layout.facts import kinds_of, with_facts
from temporal_vendi.io.layout.groups import Lazy, from_groups
from temporal_vendi.io.names import FLAG_ROLES, Role, natural_key, role
from temporal_vendi.io.request import Request, option

_EPISODE = r"\b(?i:episodes?|eps?|demos?|traj\w*?|rollouts?)[_/-]?\d+"
_BESIDE = re.compile(r"(^|/)(infos?|meta(data)?|mask|next(_obs\w*)?|goals?|stats)/")


def from_arrays(arrays: Arrays, request: Request) -> Rollouts:
    if request.columns:
        raise ValueError("it has no columns: choose the state with --key and --dims")
    if not arrays:
        raise ValueError("there are no episodes in it")
    arrays = Lazy({name.removeprefix("data/"): name for name in arrays}, arrays.__getitem__)
    groups = _groups(arrays, request) or _numbered(arrays)
    if not groups:
        return _from_one_set(arrays, request)
    limits.check_episode_count(len(groups))
    names = sorted(groups, key=natural_key)
    members = [Lazy(groups[name], arrays.__getitem__) for name in names]
    if all(name.isdecimal() or re.search(_EPISODE, name) for name in names):
        request.reasons.append(f"each of {listed(names, 2)} is an episode")
        return from_groups(members, request)
    parts = [_from_one_set(member, replace(request, whole=True)) for member in members]
    if len(parts) > 1 and not all(re.search(r"\d", n) for n in names) and max(map(len, parts)) > 1:
        key = [f"{names[0]}/{entry}" for entry in state_entries(members[0], request)]
        raise ValueError(
            f"{listed(names)} each hold a set of episodes: choose one, as in {option('key', key)}"
        )
    request.reasons.append(f"the episodes of {listed(names, 2)} are taken together")
    return concatenated(parts)


def _groups(arrays: Arrays, request: Request) -> dict[str, dict[str, str]]:
    """By group, the paths of its arrays by their names in it. A group is what holds a state."""
    keys = [key.replace(".", "/") for key in request.key[:1]]
    roots = [f"{root}/{key}" for key in keys for root in STATE_KEYS] + keys or STATE_KEYS
    paths = [path for path in arrays if not _BESIDE.search(path)]
    patterns = [rf"((?:[^/]+/)*?){re.escape(root)}(/|$)" for root in roots]
    for pattern in map(re.compile, [*patterns, rf"(.*?{_EPISODE}/)", r"(.*?\d/)"]):
        if prefixes := {found[1] for path in paths if (found := pattern.match(path))}:
            break
    groups: dict[str, dict[str, str]] = {}
    for path in arrays if "" not in prefixes else ():
        cuts = (slash.end() for slash in re.finditer("/", path))
        if cut := next((cut for cut in cuts if path[:cut] in prefixes), 0):
            groups.setdefault(path[: cut - 1], {})[path[cut:]] = path
    return groups


def _numbered(arrays: Arrays) -> dict[str, dict[str, str]]:
    """The same for names such as arr_0, ep3_obs, or d3rlpy's observations_3."""
    groups: dict[str, dict[str, str]] = {}
    others = []
    for path in arrays:
        if found := re.fullmatch(r"([^\d/]*?)[_-]?(\d+)[_-]?([^/]*)", path):
            stem, number, rest = found.groups()
            stem = "" if rest and role(stem) is Role.EPISODE else stem
            groups.setdefault(number, {})["/".join(filter(None, (stem, rest))) or "array"] = path
        elif role(path) is Role.OBSERVED or path.partition("/")[0] in STATE_KEYS:
            return {}
        elif role(path) in FLAG_ROLES or role(path) is Role.EPISODE:
            others.append(path)
    if not groups:
        return {}
    shape = getattr(arrays[next(iter(next(iter(groups.values())).values()))], "shape", None) or ()
    are_dimensions = len(shape) == 1 and any(arrays[name].shape == shape for name in others)
    return {} if are_dimensions or (len(groups) == 1 and len(shape) > 2) else groups


def _from_one_set(arrays: Arrays, request: Request) -> Rollouts:
    names = state_entries(_without_marks(arrays), request)
    folder = names[0].rpartition("/")[0]
    near = {"", "meta", folder, folder.rpartition("/")[0]}
    marks = {
        leaf: path
        for path in arrays
        for parent, _, leaf in [path.rpartition("/")]
        if parent in near and path not in names and parent not in STATE_KEYS
    }
    beside = Lazy(marks, arrays.__getitem__)
    read = (
        batches.from_batch
        if batches.is_batch(arrays[names[0]], beside, request)
        else flat.from_flat
    )
    episodes, widths, divided = read(arrays, names, beside, request)
    paths = {leaf: path for leaf, path in marks.items() if path != leaf}
    paths = {path: path for path in arrays if path not in (*names, *paths.values())} | paths
    kinds = kinds_of(name for name in paths if not flat.marks_episodes(name))
    rollouts = request.rollouts(episodes, listed(names), entry_widths(widths))
    return with_facts(
        rollouts, kinds, lambda name: divided(arrays[paths[name]], kinds[name]), request
    )


def _without_marks(arrays: Arrays) -> Arrays:
    """Without the arrays that can only say where episodes end."""
    if len(arrays) == 1:
        return arrays
    kept = {name: name for name in arrays if not flat.marks_episodes(name)}
    return Lazy(kept, arrays.__getitem__)
