"""What real logs have and simulations lack, laid over any generator by `Faulty`."""

from .cells import Dropouts, ErrorCode, Missing, Outages, PartTime, Spikes, Stuck
from .fault import Fault, Rows
from .faulty import Faulty
from .levels import Cycle, Drift, RecordLevels, Steps, Trend
from .noise import HiddenDrivers, SensorNoise, Shocks, Volatility
from .sensors import Deadband, Rounding, Saturation, Skew, SlowSensors

__all__ = [
    "Cycle",
    "Deadband",
    "Drift",
    "Dropouts",
    "ErrorCode",
    "Fault",
    "Faulty",
    "HiddenDrivers",
    "Missing",
    "Outages",
    "PartTime",
    "RecordLevels",
    "Rounding",
    "Rows",
    "Saturation",
    "SensorNoise",
    "Shocks",
    "Skew",
    "SlowSensors",
    "Spikes",
    "Steps",
    "Stuck",
    "Trend",
    "Volatility",
]
