"""All that the package exports."""

from .arrays import DeviceArray
from .commands import exec, replay, run, sweep
from .device import BlockResources, Device, devices, occupancy
from .errors import (
    CompileError,
    Error,
    Fault,
    InputError,
    LimitReached,
    Refused,
    SimulationWarning,
)
from .gpu import Gpu
from .kernels import Kernel
from .magic import load_ipython_extension
from .modules import Module
from .records import Record
from .report import Report
from .streams import Event, Stream

__all__ = [
    "BlockResources",
    "CompileError",
    "Device",
    "DeviceArray",
    "Error",
    "Event",
    "Fault",
    "Gpu",
    "InputError",
    "Kernel",
    "LimitReached",
    "Module",
    "Record",
    "Refused",
    "Report",
    "SimulationWarning",
    "Stream",
    "devices",
    "exec",
    "load_ipython_extension",
    "occupancy",
    "replay",
    "run",
    "sweep",
]
