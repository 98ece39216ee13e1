"""Other libraries' methods behind our interface. Each imports its library only when it is first used."""

from .granger import Granger
from .group_lasso import GroupLasso
from .pcmci import PCMCI, PCMCIPlus
from .var_lingam import VARLiNGAM

__all__ = ["PCMCI", "Granger", "GroupLasso", "PCMCIPlus", "VARLiNGAM"]
