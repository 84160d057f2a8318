"""Ruby, with Bundler."""

import re

from porch.toolchains import ci_job, scripts
from porch.toolchains.base import Command, Ecosystem, Part
from porch.toolchains.folder import Folder

_GEMFILES = ("Gemfile", "gems.rb")
_LOCK_FILES = ("Gemfile.lock", "gems.locked")
_SPEC_FILES = r"^spec/.*_spec\.rb$"
_TEST_FILES = r"^tests?/(.*/)?((test|spec|tc)_[^/]*|[^/]*_(test|spec))\.rb$"
_RAKE_FILES = r"^([Rr]akefile(\.rb)?|(rakelib|tasks|lib/tasks)/.*\.rake)$"
_LOAD_TESTS = (
    """ruby -Ilib -Itest -e 'Dir["{test,tests,spec}/**/{test_*,spec_*,*_test,*_spec}.rb"]"""
    """.each { |file| require "./#{file}" }'"""
)


def detect(folder: Folder) -> Part | None:
    # The gems of one repository often share the Gemfile at its top.
    bundles = [place for place in (folder, *folder.above()) if place.first(*_GEMFILES)]
    if not bundles:
        return None
    gems = _declared_gems(bundles[0]) | _declared_gems(folder)
    tests = _tests(folder, gems)
    # With no code, the Gemfile is for a tool such as Jekyll, fastlane or CocoaPods.
    if not tests and not (folder.is_top and _has_code(folder)):
        return None
    commands = _linters(folder, gems) + tests
    rake_files = folder.find(_RAKE_FILES)
    if re.search(r"Rake::(?!Java)\w*ExtensionTask", folder.text(*rake_files)):
        commands.append(Command("build", "bundle exec rake compile", rake_files[0]))
    if bundles[0] == folder:
        commands.append(Command("setup", _install_command(folder), str(folder.first(*_GEMFILES))))
    return Part(commands, "bundle", _members(folder))


def _members(folder: Folder) -> list[str]:
    """Return the gems below whose tests are those of this folder's Rake task or RSpec run."""
    if _finds_specs_everywhere(folder):
        return folder.projects(["*.gemspec"])
    task = re.search(r"(?s)TestTask\.new.*?\n\s*end\b", folder.text(*folder.find(_RAKE_FILES)))
    if task is None:
        return []
    return [name for name in folder.projects(["*.gemspec"]) if scripts.names(task[0], name)]


def _finds_specs_everywhere(folder: Folder) -> bool:
    return re.search(r"(?m)--default-path[ =]\./?(\s|$)", folder.text(".rspec")) is not None


def _install_command(folder: Folder) -> str:
    """Use the user's gems if they have them all. Otherwise install, but not among theirs."""
    install = "bundle install"
    if any(name in folder.files for name in _LOCK_FILES):
        install = f"BUNDLE_FROZEN=true {install}"
    if ".bundle/config" in folder.files:
        return install  # The project says where its gems go.
    install_here = f"bundle config set --local path .bundle && {install}"
    return f"if ! bundle check --dry-run; then {install_here}; fi"


def _declared_gems(folder: Folder) -> set[str]:
    text = folder.text(*_GEMFILES, *folder.find(r"^[^/]+\.gemspec$"))
    declaration = r"""(?m)^[^#\n]*(?:\bgem|_dependency)[ (]+["']([\w-]+)"""
    locked = re.findall(r"(?m)^    ([\w-]+) \(", folder.text(*_LOCK_FILES))
    return {*re.findall(declaration, text), *locked}


def _has_code(folder: Folder) -> bool:
    return bool(folder.find(r"^(?!tests?/|spec/)(.*/)?(lib|app)/.*\.rb$"))


def _tests(folder: Folder, gems: set[str]) -> list[Command]:
    if _finds_specs_everywhere(folder):
        return [Command("tests", "bundle exec rspec", ".rspec")]
    specs = folder.find(_SPEC_FILES)
    others = [path for path in folder.find(_TEST_FILES) if not path.endswith("/test_helper.rb")]
    commands = []
    has_settings = any(place.first(".rspec") for place in (folder, *folder.above()))
    if specs and (has_settings or any(gem.startswith("rspec") for gem in gems)):
        commands.append(Command("tests", "bundle exec rspec", folder.first(".rspec") or specs[0]))
    else:
        others += specs  # Minitest has specs too.
    rake_files = folder.find(_RAKE_FILES)
    if folder.first("features/*.feature") and _runs_cucumber(folder.text(*rake_files)):
        commands.append(Command("tests", "bundle exec cucumber", rake_files[0]))
    if not others and not _members(folder):
        return commands

    task = _test_task(folder.text(*rake_files))
    if folder.first("bin/rails") and folder.first("config/application.rb", "test/dummy/Rakefile"):
        commands.append(Command("tests", "bundle exec ruby bin/rails test", "bin/rails"))
    elif task:
        task = _tasks_in_ci(folder) or task
        commands.append(Command("tests", f"bundle exec rake {task}", rake_files[0]))
    elif others and (_has_code(folder) or folder.first("*.rb")):
        commands.append(Command("tests", f"bundle exec {_LOAD_TESTS}", others[0]))
    return commands


def _runs_cucumber(rakefile: str) -> bool:
    """Say whether the default task includes Cucumber's, under whatever name."""
    names = ["cucumber", *re.findall(r"Cucumber::Rake::Task\.new\W+:(\w+)", rakefile)]
    by_default = " ".join(re.findall(r"(?m)^task\W+default\b.*", rakefile))
    return any(scripts.names(by_default, name) for name in names)


def _tasks_in_ci(folder: Folder) -> str | None:
    """Return the narrower tasks, such as `test:unit`, if CI never runs them all at once."""
    if re.search(r"(?m)\brake( (test|spec|default))?( |$)(?!\w+:)", folder.ci_text()):
        return None
    job = ci_job.testing(folder, r"\brake\b", follow=False)
    found = re.search(r"(?m)\brake((?: (?:test|spec):[\w:]+)+) *$", job)
    if found is None:
        return None
    return found[1].strip()


def _test_task(rakefile: str) -> str | None:
    if re.search(r"(?m)TestTask\.(new|create) *(do\b|\{|#|$)|\bHoe\.spec", rakefile):
        return "test"
    for name in ("test", "spec", "default"):
        definition = rf"""(\btask|TestTask\.(new|create))[ (]+[:"']?{name}(?!\w|:\w)"""
        if re.search(definition, rakefile):
            return name
    return None


def _linters(folder: Folder, gems: set[str]) -> list[Command]:
    has_rubocop = any(gem.startswith("rubocop") or gem == "standard" for gem in gems)
    if has_rubocop and folder.first(".rubocop.yml") and not folder.first(".standard.yml"):
        probe = "bundle exec rubocop --version"
        return [Command("lint", "bundle exec rubocop", ".rubocop.yml", probe=probe)]
    if gems & {"standard", "standardrb"} and folder.first("Gemfile"):
        probe = "bundle exec standardrb --version"
        # Its settings may say `fix: true`.
        return [Command("lint", "bundle exec standardrb --no-fix", "Gemfile", probe=probe)]
    return []


ECOSYSTEM = Ecosystem(
    "Ruby",
    detect,
    markers=(*_GEMFILES, "*.gemspec"),
    manifests=(*_GEMFILES, *_LOCK_FILES, "*.gemspec"),
    test_files=r"_(spec|test)\.rb$|(^|/)tests?/(.*/)?(test|spec)_(?!helper)[^/]*\.rb$",
    runners=r"(?m)\brspec\b|\b(rake|rails) (test|spec|default)\b|\brake *$",
    found_no_tests=r"(?m)^0 (examples, 0 failures$|(runs|tests), 0 assertions)",
    found_tests=r"(?m)^[1-9]\d* (examples?|runs|tests), ",
)
