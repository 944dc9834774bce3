"""What the name of a column or of an array says about it."""

import re
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache

from temporal_vendi.core.names import plain


class Role(Enum):
    """Each value says what such a column holds."""

    OBSERVED = "the observation"
    PHYSICAL = "a position or another physical quantity"
    UNKNOWN = "something that its name does not tell"
    EPISODE = "the episode"
    RUN = "the run or the environment"
    AGENT = "the agent"
    STEP = "the step"
    CLOCK = "a clock"
    INDEX = "a row number"
    END = "an end flag"
    TIMEOUT = "a time-limit flag"
    START = "a start flag"
    NEXT = "the next state"
    GOAL = "a goal"
    CAMERA = "a camera"
    MASK = "a mask"
    ACTION = "an action"
    REWARD = "a reward or an outcome"
    TRAINING = "a quantity of the learner"
    TIME = "a time or a count"
    LABEL = "a label"


STATE_ROLES = (Role.OBSERVED, Role.PHYSICAL, Role.UNKNOWN)
FLAG_ROLES = (Role.END, Role.TIMEOUT, Role.START)

_ID = r"_?(ids?|idxs?|index|indices|no|nr|num|number|name|uuid)"
_EPISODE = r"(episode|eps?|trajectory|traj|rollout|demo)"
_WHOLE_NAMES = {
    Role.EPISODE: rf"{_EPISODE}({_ID})?|episodes|(i|n|num)_episode",
    Role.STEP: rf"(episode_|ep_)?(step|time_?step|frame|t)({_ID})?",
    Role.CLOCK: r"((wall|sim|elapsed|relative)_?)?(time(_?stamps?)?|tstamp)(_(m?s|ns|secs?))?"
    r"|((global|total|env|num|n)_)?(time_?)?steps?|elapsed|ticks?|date_?time",
    Role.INDEX: r"|index|idx|id|row|unnamed_\d+(_\d+)?|level_0|index_level_0",
    Role.END: r"(is_|episode_|next_)?(terminals?|terminations?|terminated|dones?)|is_last"
    r"|episode_end|dones_float",
    Role.TIMEOUT: r"(is_|next_)?(time_?outs?|truncations?|truncated)|time_?limit_truncated",
    Role.START: r"(episode|is)_(starts?|first)|first",
    Role.RUN: rf"(seeds?|env|environment|run|worker|actor|rank|trial|replica|process)({_ID})?",
    Role.AGENT: rf"(agent|player|robot)({_ID})?"
    rf"|(vehicle|car|drone|uav|unit|entity|ped|pedestrian|particle|track|object){_ID}",
    Role.TRAINING: r"((state|obs|[qv])_?)?values?(_.*|\d+)?|vf|.*_(estimate|est|pred)"
    r"|(max|mean|min|avg)_?[qv]|[qv]_?(max|mean|min|avg|val)|infos?_.*",
    Role.TIME: r"((episode|ep|traj|path)_)?(len|lengths?)",
    Role.LABEL: rf"(policy|task|skill|labels?|algo|algorithm|method|model|checkpoint)({_ID})?",
}
_WORDS = {
    Role.NEXT: "next|prime",
    Role.GOAL: "goals?|targets?|desired|setpoint",
    Role.MASK: "masks?|pad|padded|padding|valids?",
    Role.ACTION: "actions?|acts?|ctrl|cmd|command",
    Role.REWARD: "rewards?|rews?|returns?|cost|score|penalty|bonus|success|discount",
    Role.TRAINING: "loss|(log)?probs?|logp|logits?|entropy|epsilon|lr|advantages?|adv|td|kl|critic"
    "|infos?|prev|previous",
    Role.CAMERA: "images?|imgs?|rgbd?|pixels?|videos?|segmentation|pointcloud",
    Role.OBSERVED: "observations?|obs",
    Role.PHYSICAL: r"[adflpqrvw]?[xyz]|xyz?|[ijquvw]|dq|q(d|pos|vel|w)|\w*dot"
    "|x?pos|positions?|loc|location|coord(inate)?s?|row|col|column|cell|node|room|states?"
    "|lat(itude)?|lon(g|gitude)?|lng|alt(itude)?|height|depth|north(ing)?|east(ing)?"
    "|vel|veloc(ity|ities)|speed|acc(el|eleration)?|momentum|ang(les?|ular)?|d?theta|phi|psi|omega"
    "|rho|radius|yaw|pitch|roll|heading|direction|dir|orientation|rot(ation)?|quat(ernion)?|pose"
    "|sin|cos|joints?|grip(per)?|fingers?|eef?|tcp|effector|hand|arm|shoulder|elbow|wrist|leg|hip"
    "|knee|ankle|foot|torso|body|cart|pole|ball|puck|block|cube|object|contact|force|sensors?"
    "|lidar|imu|gyro|battery|fuel|health|inventory|has|carrying|holding|door|temperature|pressure"
    "|latent|feat(ures?)?|proprio|keypoints?|achieved",
    Role.TIME: r"\w*time(stamp)?s?|t?stamp|(time)?steps?|clock|elapsed|ticks?|date|epoch"
    "|iter(ation)?|updates?|fps|duration|latency|dt|count(er)?|frames?|seconds",
}


def words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


@lru_cache(maxsize=4096)
def role(name: str) -> Role:
    text = plain(name)
    for found, pattern in _WHOLE_NAMES.items():
        if re.fullmatch(pattern, text):
            return found
    parts = words(name)
    said = [r for r, pattern in _WORDS.items() if any(re.fullmatch(pattern, w) for w in parts)]
    if "achieved" in parts and Role.GOAL in said:
        said.remove(Role.GOAL)
    if Role.TIME in said and re.fullmatch(r"(observations?|obs|states?)_[a-z]+", text):
        return Role.TIME
    if re.fullmatch(r"states?(_.*|\d+)?|s\d*", text) and said[:1] in ([], [Role.PHYSICAL]):
        return Role.OBSERVED
    if said[:1] != [Role.OBSERVED] and re.match(r"(episode|ep)_(?!states?)", text):
        return Role.LABEL
    return said[0] if said else Role.UNKNOWN


def families(names: Sequence[str]) -> list[str]:
    """The names that differ from another one only by a number, such as f0 and f1."""
    stems = [re.sub(r"\d+", "#", name) for name in names]
    shared = {stem for stem in set(stems) if stems.count(stem) > 1}
    return [name for name, stem in zip(names, stems, strict=True) if stem in shared]


def next_names(state: Sequence[str], names: Sequence[str]) -> list[str]:
    """Those that hold the next value of each part of the state, or none if one is missing."""
    marked = [name for name in names if role(name) is Role.NEXT]
    following = {re.sub(r"next_?|_(next|prime)$", "", plain(name)): name for name in marked}
    found = [following[plain(name)] for name in state if plain(name) in following]
    return found if len(found) == len(state) else []


def natural_key(name: str) -> list[tuple[int, str]]:
    """Sorts episode_2 before episode_10."""
    return [(int(p), "") if p.isdecimal() else (-1, p) for p in re.split(r"(\d{1,99})", name)]
