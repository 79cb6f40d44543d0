"""A real Slurm cluster on loopback, in a temporary folder."""

from .processes import Sandbox, wait_until
from .slurm import Cluster, Node

__all__ = ["Cluster", "Node", "Sandbox", "wait_until"]
