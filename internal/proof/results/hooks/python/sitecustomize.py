"""Python reads this as it starts. It waits for a test runner to be imported, and must parse in any Python."""
import os
import sys


class Finder(object):
    """Calls a function of ours on a runner's module, once that has loaded."""

    def __init__(self):
        self.waiting = {"_pytest.config": "ralph_pytest", "unittest": "ralph_unittest"}

    def find_spec(self, name, path=None, target=None):
        if name not in self.waiting:
            return None
        import importlib.util

        ours = self.waiting.pop(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.waiting[name] = ours  # `python -m` looks a module up before it imports it
        if spec is None or not hasattr(spec.loader, "__dict__"):
            return spec
        execute = spec.loader.exec_module

        def exec_module(module):
            del spec.loader.exec_module
            self.waiting.pop(name, None)
            execute(module)
            load(ours).attach(module)

        spec.loader.exec_module = exec_module
        return spec


def load(name):
    sys.path.insert(0, HERE)
    try:
        return __import__(name)
    finally:
        sys.path.remove(HERE)


HERE = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if entry != HERE]
if sys.version_info >= (3, 6) and os.environ.get("RALPH_RESULTS"):
    sys.meta_path.insert(0, Finder())

# This file hides the installation's own.
THIS = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # noqa: F401
except ImportError:
    sys.modules["sitecustomize"] = THIS
else:
    sys.modules["ralph_sitecustomize"] = THIS  # Python 2 empties a module that nothing holds
