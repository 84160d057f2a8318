"""After a kill, only what appeared while porch lived is put down to its check."""

import os
import shutil

from porch.repo.check_artifacts import CheckArtifacts
from tests.support.bench import until


def test_a_file_that_appears_after_a_kill_is_work_until_a_check_writes_it(checkout, tmp_path):
    artifacts = CheckArtifacts(checkout.git)
    watch_file = checkout.git.directory / "porch-watch.json"
    with artifacts.watching(across_kills=True):
        made = checkout.write("report.xml", "")
        until(lambda: watch_file.stat().st_mtime_ns > made.stat().st_ctime_ns)
        shutil.copy2(watch_file, tmp_path / "as-the-kill-left-it")
    (checkout.git.directory / "porch-litter.json").unlink()
    (tmp_path / "as-the-kill-left-it").rename(watch_file)
    until(lambda: checkout.write("late.log", "").stat().st_ctime_ns > watch_file.stat().st_mtime_ns)
    os.utime(checkout.write("mine.py", "moved here, with an old time"), (0, 0))

    artifacts.sweep()
    assert artifacts.paths() == {"report.xml"}

    with artifacts.watching(across_kills=False):
        checkout.write("late.log", "again")
    assert artifacts.paths() == {"report.xml", "late.log"}
