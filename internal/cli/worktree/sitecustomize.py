"""Points editable installs of a checkout at the copy in which ralph proves it."""
import os
import sys

here = os.path.dirname(__file__)
with open(os.path.join(here, "folders"), "rb") as folders:
    checkout, copy = map(os.fsdecode, folders.read().split(b"\0"))


def moved(path):
    real = os.path.realpath(path)
    if not (real + "/").startswith(checkout + "/") or (real + "/").startswith(copy + "/") or not os.path.isabs(path):
        return path
    if os.path.realpath(sys.prefix).startswith(checkout + "/") and real.startswith(os.path.realpath(sys.prefix) + "/"):
        return path  # the interpreter's own library
    return copy + real[len(checkout):]


sys.path[:] = map(moved, sys.path)
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__") and hasattr(module, "MAPPING"):  # setuptools
        module.MAPPING.update({package: moved(path) for package, path in module.MAPPING.items()})
        for paths in getattr(module, "NAMESPACES", {}).values():
            paths[:] = map(moved, paths)

# This file hides any other of its name, which must still run.
for folder in sys.path:
    other = os.path.join(folder, "sitecustomize.py")
    if folder != here and os.path.isfile(other):
        with open(other, "rb") as source:
            exec(compile(source.read(), other, "exec"), {"__name__": "sitecustomize", "__file__": other})
        break
