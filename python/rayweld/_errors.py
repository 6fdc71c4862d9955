"""The exceptions. An argument of the wrong type raises a plain TypeError."""


class Error(Exception):
    """The base of rayweld's exceptions. Its text names the value at fault and the remedy."""


class ArgumentError(Error, ValueError):
    """An argument has a value or a shape that the call does not accept."""


class ReadError(Error, OSError):
    """A file is missing, broken or of an unknown format."""


class WriteError(Error, OSError):
    """A file or a folder cannot be written."""


class DeviceError(Error, RuntimeError):
    """The GPU is absent or failed."""


class OutOfMemoryError(DeviceError, MemoryError):
    """The job does not fit the device's memory. A smaller one may follow."""
