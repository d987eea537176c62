"""A map of a whole model: which topics lie near each other."""

from .building import topic_map
from .network import EdgeRule
from .result import TopicMap, check_map_target

__all__ = ["EdgeRule", "TopicMap", "check_map_target", "topic_map"]
