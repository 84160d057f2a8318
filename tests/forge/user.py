"""A user of a forge: a clone and porch's provider, with a fresh home in the forge's namespace."""

import pickle
import subprocess
from functools import partial


class Provider:
    """Forwards `Forge` methods to the child process."""

    def __init__(self, user):
        self._user = user

    def __getattr__(self, method):
        return partial(self._user.call, method)


class User:
    def __init__(self, site, child, home):
        self.site, self.home = site, home
        self.forge = Provider(self)
        self.remotes = {"origin": site.url}
        self.setting = dict(site.setting)
        self.env = {}
        """Overrides. None removes a variable."""
        self.patience = 0
        """The share of each of the provider's pauses that really passes."""
        self.pauses = []
        self._child = child
        self._clone = home / "clone"
        self.git("clone", site.bare, self._clone, cwd=home)

    def environment(self):
        basics = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(self.home),
            "GIT_CONFIG_NOSYSTEM": "1",
            "TZ": "UTC",
        }
        return {k: v for k, v in (basics | self.site.env | self.env).items() if v is not None}

    def call(self, method, *arguments):
        request = (self.environment(), self.setting, self.remotes, self.patience, method, arguments)
        pickle.dump(request, self._child.stdin)
        self._child.stdin.flush()
        result, self.pauses = pickle.load(self._child.stdout)
        if isinstance(result, Exception):
            raise result
        return result

    def git(self, *arguments, cwd=None):
        config = {"user.name": "Test", "user.email": "test@example.invalid", **self.site.git_config}
        options = [part for key, value in config.items() for part in ("-c", f"{key}={value}")]
        command = [
            *self.site.namespace.prefix,
            "git",
            "-C",
            cwd or self._clone,
            *options,
            *arguments,
        ]
        done = subprocess.run(command, env=self.environment(), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def push(self, branch, *texts, start="origin/main"):
        """Push one commit for each text of work.txt. Returns the last."""
        self.git("switch", "--detach", start)
        for text in texts:
            (self._clone / "work.txt").write_text(f"{text}\n")
            self.git("add", "work.txt")
            self.git("commit", "-m", text)
        self.git("push", self.remotes["origin"], f"HEAD:refs/heads/{branch}")
        return self.git("rev-parse", "HEAD")

    def propose(self, branch="builder/air-1"):
        """A pull request of two commits."""
        self.push(branch, "first", "second")
        return self.forge.open(branch, "main", "Do the work", "")

    def on_server(self, *arguments):
        return self.git(*arguments, cwd=self.site.bare)
