"""The program of a `processes.Service`. It is run by path, in any interpreter.

Arguments: 'module:function', the file descriptor of its connection, a package to do without or
an empty word, then folders to import from.
"""

import contextlib
import faulthandler
import importlib.util
import os
import pkgutil
import sys
from multiprocessing.connection import Connection
from pathlib import Path


def _import_own_package() -> None:
    """Imports this package alone. Its parent folder may hold another Python's libraries."""
    package = Path(__file__).resolve().parents[1]
    spec = importlib.util.spec_from_file_location(package.name, package / "__init__.py")
    assert spec is not None and spec.loader is not None
    sys.modules[package.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[package.name])


def main() -> None:
    faulthandler.enable()  # a crash in native code then leaves a traceback for the parent
    target, descriptor, without, *folders = sys.argv[1:]
    if without:
        sys.modules[without] = None  # type: ignore[assignment]  # importing it now fails
    os.set_inheritable(int(descriptor), False)  # or a simulator's children would hide a crash
    sys.path[:1] = folders
    _import_own_package()
    serve = pkgutil.resolve_name(target)
    with Connection(int(descriptor)) as connection, contextlib.suppress(EOFError, ConnectionError):
        serve(connection)


if __name__ == "__main__":
    main()
