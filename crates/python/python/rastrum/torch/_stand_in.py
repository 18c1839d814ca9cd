"""Standing in for nvdiffrast, for libraries that import it themselves."""

import importlib.machinery
import importlib.util
import sys


def replace_nvdiffrast() -> None:
    """Makes `import nvdiffrast.torch` give `rastrum.torch` from now on, in this process."""
    ours = sys.modules["rastrum.torch"]
    if sys.modules.get("nvdiffrast.torch", ours) is not ours:
        raise RuntimeError("nvdiffrast is imported already: call replace_nvdiffrast before that")
    spec = importlib.machinery.ModuleSpec("nvdiffrast", None, is_package=True)
    package = importlib.util.module_from_spec(spec)
    vars(package).update(torch=ours, __version__="0.4.0")
    sys.modules.update({"nvdiffrast": package, "nvdiffrast.torch": ours})
