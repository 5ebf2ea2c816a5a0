"""Writes one run's events, which events.go reads."""
import json
import os

NAMES = ("RALPH_RESULTS", "RALPH_RESULTS_HOOKS", "RALPH_RESULTS_ROOT")


def begin(runner):
    """Returns a Run, or None inside another one."""
    return Run(runner) if os.path.isdir(os.environ.get("RALPH_RESULTS", "")) else None


class Run:
    def __init__(self, runner):
        self.taken = {name: os.environ.pop(name) for name in NAMES}
        out, self.hooks, root = (self.taken[name] for name in NAMES)
        self.root = os.path.realpath(root)
        self.hide_hooks()
        self.file = os.open(os.path.join(out, "events." + os.urandom(8).hex()), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        # Tests replace these.
        self.write, self.dumps = os.write, json.dumps
        self.say("begin", runner=runner, root=self.root)

    def hide_hooks(self):
        for name in ("PATH", "PYTHONPATH", "PHP_INI_SCAN_DIR", "NODE_OPTIONS"):
            value = os.environ.get(name, "")
            if self.hooks in value:
                self.taken[name] = os.environ.pop(name)
                value = value.replace('--require "%s/node/preload.cjs"' % self.hooks, "")
                value = ":".join(entry for entry in value.split(":") if not entry.startswith(self.hooks + "/"))
                if value:
                    os.environ[name] = value

    def say(self, event, **fields):
        self.write(self.file, (self.dumps(dict(fields, event=event)) + "\n").encode())

    def wanted(self, items, file_of):
        """Returns the items in the wanted files, or all if there is none."""
        try:
            with open(os.path.join(self.hooks, "only"), encoding="utf-8") as lines:
                files = {os.path.join(self.root, line.rstrip("\n")) for line in lines}
        except OSError:
            return list(items)
        return [item for item in items if file_of(item) in files] or list(items)

    def end(self, finished):
        if finished:
            self.say("end")
        os.close(self.file)
        os.environ.update(self.taken)
