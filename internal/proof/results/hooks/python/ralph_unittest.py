"""Listens to the result of unittest's outermost suite, whichever runner has made it."""
import os
import sys

import ralph_events

__unittest = True  # keeps these frames out of tracebacks

loading = []  # the run whose tests are being loaded


def attach(unittest):
    create_tests, run_suite = unittest.TestProgram.createTests, unittest.TestSuite.run

    def create(self, *args, **kwargs):
        loading.extend(filter(None, [ralph_events.begin("unittest")]))
        return create_tests(self, *args, **kwargs)

    def run_watched(self, result, *args, **kwargs):
        run = loading.pop() if loading else ralph_events.begin("unittest")
        if not run:
            return run_suite(self, result, *args, **kwargs)
        tests = list(flatten(self, unittest))
        wanted = run.wanted(tests, file_of)
        if len(wanted) < len(tests):
            self._tests = wanted
        listener = Listener(run, result)
        returned = run_suite(self, result, *args, **kwargs)
        run.end(listener.failed or not result.shouldStop)
        return returned

    unittest.TestProgram.createTests, unittest.TestSuite.run = create, run_watched


def flatten(suite, unittest):
    for test in suite:
        yield from flatten(test, unittest) if type(test) is unittest.TestSuite else [test]


def file_of(test):
    doctest = getattr(test, "_dt_test", None)
    return module_file(type(test).__module__) if doctest is None else os.path.realpath(doctest.filename or "")


def module_file(name):
    file = getattr(sys.modules.get(name), "__file__", None)
    return os.path.realpath(file) if file else ""


class Listener:
    def __init__(self, run, result):
        self.run, self.failed, self.outcomes = run, False, {}
        for method, listen in {
            "startTest": self.start,
            "stopTest": self.stop,
            "addSuccess": lambda test: self.note(test, "passed"),
            "addFailure": lambda test, error: self.note(test, "failed", error),
            "addError": lambda test, error: self.note(test, "error", error),
            "addUnexpectedSuccess": lambda test: self.note(test, "failed"),
            "addSubTest": lambda test, _, error: self.subtest(test, error),
        }.items():
            if hasattr(result, method):
                setattr(result, method, self.before(getattr(result, method), listen))

    def before(self, method, listen):
        def both(*args, **kwargs):
            listen(*args)
            return method(*args, **kwargs)

        return both

    def names(self, test):
        file = file_of(test)
        if not file.startswith(self.run.root + "/"):
            return dict(id=test.id(), name=test.id().rpartition(".")[2])
        # A module's name depends on how it was found, and its file does not.
        rest = test.id().replace(type(test).__module__ + ".", "", 1).replace(".", "::")
        return dict(id=file + "::" + rest, name=rest.rpartition("::")[2], file=file)

    def start(self, test):
        if type(test).__name__ != "_FailedTest":
            self.outcomes[id(test)] = ("skipped", "", self.names(test))
            self.run.say("test", **self.names(test))

    def subtest(self, test, error):
        self.note(test, "passed" if error is None else "failed" if issubclass(error[0], AssertionError) else "error", error)

    def note(self, test, status, error=None):
        message = "%s: %.1000s" % (error[0].__name__, describe(error[1])) if error else ""
        self.failed = self.failed or status != "passed"
        if type(test).__name__ == "_FailedTest":
            self.run.say("unloaded", file=self.unloaded(test._testMethodName))
        elif id(test) not in self.outcomes:  # setUpClass and its like
            self.run.say("test", status=status, message=message, **self.names(test))
        elif self.outcomes[id(test)][0] not in ("failed", "error"):
            self.outcomes[id(test)] = (status, message, self.outcomes[id(test)][2])

    def unloaded(self, module):
        files = (os.path.join(folder, *module.split(".")) + end for folder in sys.path for end in (".py", "/__init__.py"))
        return next((os.path.realpath(file) for file in files if os.path.isfile(file)), module)

    def stop(self, test):
        if id(test) in self.outcomes:
            status, message, names = self.outcomes.pop(id(test))
            self.run.say("test", status=status, message=message, **names)


def describe(error):
    try:
        return str(error)
    except Exception:  # a project's own __str__
        return ""
