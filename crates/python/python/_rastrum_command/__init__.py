"""The `rastrum` command that pip installs. Its code is in the extension module.

This stands outside the package, because importing that loads NumPy, whose time and threads the
command and each of its workers can do without.
"""

import importlib.machinery
import importlib.util
import os
import signal
import sys


def main() -> None:
    _start_as_a_program()
    _enter_package()
    from rastrum import _native, _nvrtc

    _nvrtc.announce()
    _native.run_command(sys.executable, os.path.abspath(__file__), sys.argv[1:])


def _start_as_a_program() -> None:
    """Gives the process the state in which a Rust program starts."""
    # Python's handler only sets a flag, which nothing would read.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # A file must not take the number of a closed standard stream, or it would get what is printed.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)


def _enter_package() -> None:
    """Makes the modules of the package beside this one importable, without running its __init__."""
    folder = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    spec = importlib.machinery.PathFinder.find_spec("rastrum", [folder])
    if spec is None:
        raise ModuleNotFoundError(f"{folder} lacks the package rastrum: install it again")
    sys.modules["rastrum"] = importlib.util.module_from_spec(spec)


# Workers run this file by its path. `python -m` would let the working folder shadow any module.
if __name__ == "__main__":
    main()
