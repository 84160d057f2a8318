"""Reads commits and the files in them, through GitPython.

GitPython is slow to import, so this is for audits, pull requests and other work that is not done
at every step.

Only its command interface is used. Its commit and tree objects, and its object database, accept
only SHA-1 ids, and its refs cannot read a reftable.
"""

import os
import signal
import tempfile
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

from porch import lazy
from porch.repo.call_settings import FIXED_VARIABLES
from porch.repo.git import Git, GitError, failure
from porch.repo.operands import literal


class Commit(NamedTuple):
    id: str
    tree: str
    subject: str


class History:
    """The history of the checkout at `root`. Use it as `with History(root) as history:`.

    A revision that does not exist raises GitError, unless the method says otherwise.
    """

    def __init__(self, root: Path) -> None:
        git = Git(root)
        location = _location_variables(git)
        self._options = git.options()
        self._git = lazy.git.Git(root)
        self._git.update_environment(**FIXED_VARIABLES, **location)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._git.clear_cache()

    def commits(self, revisions: str, *, merges: bool = False) -> list[Commit]:
        """Return the commits in a range such as `main..HEAD`, oldest first."""
        options = ["--reverse", "--no-commit-header", "--encoding=UTF-8", "--format=%H %T %s"]
        if not merges:
            options.append("--no-merges")
        listing = self._run("rev-list", *options, "--end-of-options", revisions, "--")
        lines = listing.decode(errors="replace").split("\n")
        return [Commit(*line.split(" ", 2)) for line in lines if line]

    def touching(
        self, revision: str, path: str, *, first_parent: bool = False, limit: int | None = None
    ) -> list[str]:
        """Return the ids of the commits that change a file or folder, newest first."""
        options = []
        if first_parent:
            options.append("--first-parent")
        if limit is not None:
            options.append(f"--max-count={limit}")
        return self._ids("rev-list", *options, "--end-of-options", revision, "--", literal(path))

    def first_parents(self, revision: str, limit: int) -> list[str]:
        """Return the ids of a commit, its first parent, that one's first parent, and so on."""
        options = ["--first-parent", f"--max-count={limit}"]
        return self._ids("rev-list", *options, "--end-of-options", revision, "--")

    def parents(self, commit: str) -> list[str]:
        """Return the ids of a commit's parents, in order."""
        options = ["--parents", "--max-count=1"]
        return self._ids("rev-list", *options, "--end-of-options", commit, "--")[1:]

    def read_file(self, revision: str, path: str) -> bytes | None:
        """Return a file's content, or None if there is no such file or no such revision."""
        try:
            return self._run("cat-file", "blob", "--end-of-options", f"{revision}:{path}")
        except GitError:
            return None

    def read_folders(self, revision: str, *folders: str, named: str = "") -> dict[str, bytes]:
        """Return the content of each file under these folders, or of each that is `named` so."""
        if not folders:
            return {}
        pathspecs = [literal(folder) for folder in folders]
        blob_ids = {}
        for entry in self._fields("ls-tree", "-r", "-z", "--", revision, *pathspecs):
            description, path = entry.split("\t", 1)
            _mode, kind, object_id = description.split(" ")
            # A submodule is listed too, as a commit.
            if kind == "blob" and named in ("", path.rpartition("/")[2]):
                blob_ids[path] = object_id
        contents = self.read_blobs(list(blob_ids.values()))
        return dict(zip(blob_ids, contents, strict=True))

    def changed_paths(self, old: str, new: str) -> list[str]:
        """Return the files that differ between two commits or trees. A rename gives both names."""
        options = ["-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none"]
        return self._fields("diff-tree", *options, "--end-of-options", old, new, "--")

    def first_tree_containing(self, revision: str, path: str, text: str) -> str | None:
        """Return the tree of the oldest commit that put `text` into a file.

        Returns None if no commit did, or if there is no such revision.
        """
        return self._first_containing("%T", revision, path, text)

    def first_commit_containing(self, revision: str, path: str, text: str) -> str | None:
        """Return the commit whose tree `first_tree_containing` gives."""
        return self._first_containing("%H", revision, path, text)

    def _first_containing(self, field: str, revision: str, path: str, text: str) -> str | None:
        options = [f"--format={field}", "--no-show-signature", "--no-textconv", f"-S{text}"]
        try:
            ids = self._ids("log", *options, "--end-of-options", revision, "--", literal(path))
        except GitError:
            return None
        if not ids:
            return None
        return ids[-1]

    def read_blobs(self, blob_ids: list[str]) -> list[bytes]:
        """Return the contents of many blobs, with one call."""
        with tempfile.TemporaryFile() as request:
            request.write("".join(f"{blob_id}\n" for blob_id in blob_ids).encode())
            request.seek(0)
            output = self._run("cat-file", "--batch", stdin=request)
        # For each blob git prints `ID blob SIZE`, a newline, the content and another newline.
        contents = []
        position = 0
        for _ in blob_ids:
            start = output.index(b"\n", position) + 1
            header = output[position:start]
            if header.endswith(b" missing\n"):
                raise failure("cat-file", header)
            end = start + int(header.split()[2])
            contents.append(output[start:end])
            position = end + 1
        return contents

    def _ids(self, *args: str) -> list[str]:
        return self._run(*args).decode().split()

    def _fields(self, *args: str) -> list[str]:
        return os.fsdecode(self._run(*args)).split("\0")[:-1]

    def _run(self, command: str, *args: str, stdin: BinaryIO | None = None) -> bytes:
        try:
            status, output, complaint = self._git.execute(
                ["git", *self._options, command, *args],
                istream=stdin,
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
            )
        except lazy.git.GitError as error:
            raise failure(command, os.fsencode(str(error))) from None
        # Ctrl-C reaches git too, and must not be taken for "no such file".
        if status == -signal.SIGINT:
            raise KeyboardInterrupt
        if status:
            raise failure(command, os.fsencode(complaint))
        assert isinstance(output, bytes)
        return output


def _location_variables(git: Git) -> dict[str, str]:
    """Return the environment variables that aim git at this checkout.

    porch may be started by a hook, and inherit those of another repository. GitPython passes the
    whole environment on and cannot leave a variable out, so each is given its right value.
    """
    places = ["--show-toplevel", "--git-dir", "--git-common-dir"]
    work_tree, own, common = git("rev-parse", "--path-format=absolute", *places).split("\n")
    return {
        "GIT_WORK_TREE": work_tree,
        "GIT_DIR": own,
        "GIT_INDEX_FILE": f"{own}/index",
        "GIT_COMMON_DIR": common,
        "GIT_OBJECT_DIRECTORY": f"{common}/objects",
    }
