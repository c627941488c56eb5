"""Streams, events, and the copies to the host that are under way in them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

from numpy import uint8
from numpy.typing import NDArray

from . import _native
from .errors import Fault, InputError

P = ParamSpec("P")
R = TypeVar("R")


@dataclass
class Arrival:
    """A copy in a stream, whose bytes go on from pinned memory once the host has waited for it."""

    end: _native.Event
    pinned: int
    array: NDArray[Any]


class Context:
    """What a GPU's arrays, kernels and streams share."""

    def __init__(self, native: _native.Gpu) -> None:
        self.native = native
        self.arrivals: list[Arrival] = []

    def wait(self, call: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        """Makes a call in which the device may run."""
        try:
            result = call(*args, **kwargs)
        except (Fault, KeyboardInterrupt):
            # The work that was left has been dropped.
            for arrival in self.arrivals:
                self.native.release(arrival.pinned)
            self.arrivals = []
            raise
        if self.arrivals:
            self.arrivals = [it for it in self.arrivals if not self._deliver(it)]
        return result

    def _deliver(self, arrival: Arrival) -> bool:
        if not self.native.has_passed(arrival.end):
            return False
        self.native.read(arrival.pinned, bytes_of(arrival.array))
        self.native.release(arrival.pinned)
        return True

    def number_of(self, stream: "Stream | int | None") -> int:
        """As in Numba, 0 is the default stream."""
        if stream is None or stream == 0:
            return 0
        if not isinstance(stream, Stream) or stream._context is not self:
            raise InputError(f"{stream!r} is not a stream of this GPU")
        return stream.number


def bytes_of(array: NDArray[Any]) -> NDArray[uint8]:
    """A view of an array that is contiguous."""
    return array.reshape(-1).view(uint8)


class Event:
    """The moment at which a stream's work so far has ended."""

    def __init__(self, context: Context, stream: int) -> None:
        self._context, self._native = context, context.native.record_event(stream)

    def synchronize(self) -> None:
        """Waits for it."""
        self._context.wait(self._context.native.synchronize_event, self._native)

    @property
    def time_us(self) -> float:
        """Waits for it, and gives its simulated time."""
        time = self._context.wait(self._context.native.synchronize_event, self._native)
        if time is None:
            raise InputError("the event never happened, since its work was dropped")
        return time

    def elapsed_time(self, later: "Event") -> float:
        """The simulated milliseconds until `later`, as in CUDA."""
        return (later.time_us - self.time_us) / 1000


class Stream:
    """A queue of launches and copies, which may overlap those of other streams."""

    def __init__(self, context: Context, number: int) -> None:
        self._context, self.number = context, number

    def event(self) -> Event:
        """Records an event after all that the stream has been given."""
        return Event(self._context, self.number)

    def wait(self, event: Event) -> None:
        """Makes what the stream is given from now on wait for `event`."""
        if event._context is not self._context:
            raise InputError("the event is of another GPU")
        self._context.native.wait_event(self.number, event._native)

    def synchronize(self) -> None:
        """Waits for all that it has been given."""
        self.event().synchronize()

    def __repr__(self) -> str:
        return f"<Stream {self.number}>"
