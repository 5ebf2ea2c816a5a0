"""A pytest plugin. It is one of the built-in ones, so that it needs no flag and shows in no header."""
import os
import sys

import ralph_events


def attach(config):
    if hasattr(config, "default_plugins"):
        config.default_plugins += (__name__,)


def pytest_addoption(pluginmanager):
    run = None if {"--version", "-V", "--help", "-h"} & set(sys.argv) else ralph_events.begin("pytest")
    if run:
        pluginmanager.register(plugin(run), "ralph-results")


def message_of(report):
    crash = getattr(report.longrepr, "reprcrash", None)
    return (crash.message if crash else getattr(report.longrepr, "errorstring", None) or str(report.longrepr))[:1000]


def plugin(run):
    import pytest

    class Plugin:
        root = ""
        complete = all_ran = True
        ran = 0

        def __init__(self):
            self.outcomes = {}  # by test: its status and message so far
            self.raised = {}  # by test and phase: what it raised, before any plugin has had its say

        def file_of(self, nodeid):
            return os.path.realpath(os.path.join(self.root, nodeid.partition("::")[0]))

        def names(self, nodeid):
            file, rest = self.file_of(nodeid), nodeid.partition("::")[2]
            function, bracket, parameters = rest.partition("[")
            group = file + "::" + function if rest else file
            name = function.rpartition("::")[2] + bracket + parameters
            return dict(id=group + bracket + parameters, name=name or file, group=group, file=file)

        @pytest.hookimpl(hookwrapper=True)
        def pytest_load_initial_conftests(self, early_config):
            self.root = str(getattr(early_config, "rootpath", None) or early_config.rootdir)
            outcome = yield
            if outcome.excinfo:
                conftest = getattr(outcome.excinfo[1], "path", None)
                if conftest:
                    run.say("unloaded", file=os.path.realpath(str(conftest)))
                run.end(bool(conftest))

        def pytest_collectreport(self, report):
            if report.failed:
                run.say("unloaded", file=self.file_of(report.nodeid))
            elif report.skipped:
                run.say("test", status="skipped", **self.names(report.nodeid))

        @pytest.hookimpl(trylast=True)
        def pytest_collection_modifyitems(self, items):
            items[:] = run.wanted(items, lambda item: self.file_of(item.nodeid))

        def pytest_runtest_logstart(self, nodeid):
            self.outcomes[nodeid] = ("skipped", "")
            run.say("test", **self.names(nodeid))

        def pytest_runtest_makereport(self, item, call):
            self.raised[item.nodeid, call.when] = call.excinfo and (call.excinfo.errisinstance(AssertionError), call.excinfo.exconly()[:1000])

        def pytest_runtest_logreport(self, report):
            raised = self.raised.pop((report.nodeid, report.when), None)
            expected = hasattr(report, "wasxfail")
            if self.outcomes.get(report.nodeid, ("", ""))[0] in ("failed", "error"):
                return
            if report.failed or report.passed and raised and not expected:
                message = message_of(report) if report.failed else raised[1]
                asserted = raised and raised[0] or message.startswith(("assert ", "AssertionError", "Failed:", "[XPASS"))
                self.outcomes[report.nodeid] = ("failed" if asserted and not message.startswith("Failed: Timeout") else "error", message)
            elif report.when == "call":
                self.outcomes[report.nodeid] = ("passed" if report.passed and not expected else "skipped", "")

        def pytest_runtest_logfinish(self, nodeid):
            status, message = self.outcomes.pop(nodeid, ("skipped", ""))
            self.ran += 1
            run.say("test", status=status, message=message, **self.names(nodeid))

        def pytest_internalerror(self):
            self.complete = False

        def pytest_keyboard_interrupt(self, excinfo):
            # pytest.exit() comes here, and so does the stop after an error in collecting.
            self.complete = excinfo.typename == "Interrupted"

        def pytest_sessionstart(self):
            self.all_ran = False

        def pytest_sessionfinish(self, session):
            self.all_ran = self.ran >= session.testscollected or session.testsfailed or session.config.option.collectonly

        def pytest_unconfigure(self):
            run.end(self.complete and self.all_ran)

    return Plugin()
