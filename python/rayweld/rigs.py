"""The rigs and frames of a `Model`, and the options that adjust them."""

from ._bundle import RigBundleOptions
from ._models import Rig, RigFrame

__all__ = ["Rig", "RigBundleOptions", "RigFrame"]
