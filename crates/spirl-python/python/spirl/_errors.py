"""The exceptions."""


class Error(Exception):
    """Anything that spirl refuses or fails at. The attributes say where in the module, if known."""

    instruction: str | None = None
    function: str | None = None
    file: str | None = None
    line: int | None = None


class InvalidError(Error):
    """The input is not valid SPIR-V, LLVM IR or OpenCL C."""


class UnsupportedError(Error):
    """The module uses something that spirl does not implement."""


class LimitError(Error):
    """The module is past a limit on size."""


class UsageError(Error):
    """The request does not fit the module, as with an unknown name or a wrong argument."""


class FaultError(Error):
    """A checked launch was about to leave an array, or to do something else that is undefined."""


_KINDS: dict[str, type[Error]] = {
    "Invalid": InvalidError,
    "Unsupported": UnsupportedError,
    "Limit": LimitError,
    "Usage": UsageError,
    "Fault": FaultError,
}


def of_kind(
    kind: str, message: str, place: tuple[str, str | None, str | None, int | None] | None
) -> Error:
    """The exception for an error of the library."""
    error = _KINDS.get(kind, Error)(message)
    if place:
        error.instruction, error.function, error.file, error.line = place
    return error
