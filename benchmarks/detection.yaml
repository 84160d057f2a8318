# The verdicts are model-labelled, by reading each repository's CI.
- name: django--asgiref
  repository: django/asgiref
  source: Debian's source tarball python-asgiref 3.12.1-1
  ci: tox, which runs `pytest -v` with the tests extra, and mypy
  detected:
  - python -m pytest
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: porch runs pytest on the same tests folder and installs the same extras.
- name: facelessuser--mkdocs-material-extensions
  repository: facelessuser/mkdocs-material-extensions
  source: Debian's source tarball mkdocs-material-extensions 1.3.1-2
  ci: '`tox -e py`, which runs pytest with coverage on the whole repository'
  detected:
  - python -m pytest
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: porch runs the same pytest suite and installs the same requirements file.
- name: testing-cabal--testrepository
  repository: testing-cabal/testrepository
  source: Debian's source tarball testrepository 0.0.21-5
  ci: '`python -W once -m testtools.run testrepository.tests.test_suite`'
  detected:
  - python -m pytest
  named_as_not_run: []
  verdict: wrong, and said
  set_up: enough
  why: porch picks pytest, which does not expand the scenarios that CI's suite function expands, so
    those tests fail on missing attributes. porch names CI's command as not run.
- name: box--flaky
  repository: box/flaky
  source: Debian's source tarball python-flaky 3.8.1-4
  ci: '`tox -e py`, which runs pytest four times, each with its own selection and options'
  detected:
  - python -m pytest
  named_as_not_run: []
  verdict: wrong, and said
  set_up: enough
  why: Plain pytest fails on untouched code, because one example test passes only with
    `--force-flaky`. porch names `tox -e py` as not run.
- name: pytest-dev--pytest-flask
  repository: pytest-dev/pytest-flask
  source: Debian's source tarball pytest-flask 1.3.0-2
  ci: tox, which runs `coverage run -m pytest tests`
  detected:
  - python -m pytest
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: porch runs the same pytest suite and installs the same two requirements files.
- name: jaraco--jaraco.text
  repository: jaraco/jaraco.text
  source: Debian's source tarball jaraco.text 4.0.0-1
  ci: tox, which runs pytest with doctests and the test and inflect extras
  detected:
  - python -m pytest
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: porch runs pytest with the same settings and both extras.
- name: jaraco--portend
  repository: jaraco/portend
  source: Debian's source tarball python-portend 3.2.0-1
  ci: tox, which runs pytest with doctests and the testing extra
  detected:
  - python -m pytest
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: porch runs pytest with the same settings and the same extra.
- name: kmike--text-unidecode
  repository: kmike/text-unidecode
  source: Debian's source tarball python-text-unidecode 1.3-3
  ci: tox on Travis, which runs pytest
  detected:
  - tox -e py
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: porch installs tox and runs the same test environment for one Python.
- name: pytest-dev--pytest-freezer
  repository: pytest-dev/pytest-freezer
  source: Debian's source tarball pytest-freezer 0.4.9-2
  ci: '`coverage run --source=pytest_freezer -m pytest`'
  detected:
  - python -m pytest
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: porch runs the same suite. pytest and freezegun come with the package's own dependencies.
- name: substack--browser-pack
  repository: substack/browser-pack
  source: Debian's source tarball node-browser-pack 6.1.0+ds+~6.1.3-4
  ci: Travis's default `npm test`, which runs tap
  detected:
  - npm test
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: porch runs the same command. Its install runs the prepublish script, which makes the prelude
    file that the tests need.
- name: jprichardson--node-fs-extra
  repository: jprichardson/node-fs-extra
  source: Debian's source tarball node-fs-extra 10.1.0+~9.0.13-3
  ci: '`npm test`, which runs standard and the unit tests under nyc'
  detected:
  - npm test
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: porch installs with npm and runs the same command.
- name: sindresorhus--supports-color
  repository: sindresorhus/supports-color
  source: Debian's source tarball node-supports-color 10.2.2+ds-3
  ci: '`npm test`, which runs xo, ava and tsd'
  detected:
  - npm test
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: porch installs with npm and runs the same command.
- name: TehShrike--deepmerge
  repository: TehShrike/deepmerge
  source: Debian's source tarball node-deepmerge 4.3.1+~1.1.1-1
  ci: Travis's default `npm test`, which builds and runs tape, jsmd and a TypeScript test
  detected:
  - npm test
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: porch installs from the lock file and runs the same command.
- name: sindresorhus--pkg-dir
  repository: sindresorhus/pkg-dir
  source: Debian's source tarball node-pkg-dir 5.0.0-2
  ci: Travis's default `npm test`, which runs xo, ava and tsd
  detected:
  - npm test
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: porch installs with npm and runs the same command.
- name: jmoiron--sqlx
  repository: jmoiron/sqlx
  source: Debian's source tarball golang-github-jmoiron-sqlx 1.3.5-1
  ci: goveralls on Travis, which runs all Go tests, with addresses set for SQLite, PostgreSQL and
    MySQL
  detected:
  - go test ./...
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: Borderline. porch runs the same test functions, but without CI's variables they use only
    SQLite and quietly skip PostgreSQL and MySQL. porch names CI's command as not run, but not the
    variables.
- name: vbauerster--mpb
  repository: vbauerster/mpb
  source: Debian's source tarball golang-github-vbauerster-mpb 8.8.3-2
  ci: '`go test -race ./...`'
  detected:
  - go test ./...
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: porch runs the same tests without the race flag.
- name: hashicorp--go-msgpack
  repository: hashicorp/go-msgpack
  source: Debian's source tarball golang-github-hashicorp-go-msgpack 0.5.5-1
  ci: '`go test ./...` on CircleCI'
  detected:
  - go test ./...
  named_as_not_run:
  - codec/ (*.py)
  verdict: right
  set_up: enough
  why: porch runs the same command. The Python file that it lists as not run is a helper, not a
    suite of CI's.
- name: ImageOptim--libimagequant
  repository: ImageOptim/libimagequant
  source: Debian's source tarball libimagequant 4.4.1-1
  ci: '`cargo test` with no default features, then on the workspace with all features, in debug and release'
  detected:
  - cargo test --workspace
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: porch tests the whole workspace with default features. That leaves out a test for large
    palettes, and porch names all three CI commands.
- name: fujiapple852--bounded-static
  repository: fujiapple852/bounded-static
  source: Debian's source tarball rust-bounded-static 0.8.0-8
  ci: '`cargo test --workspace --all-features`'
  detected:
  - cargo test --workspace
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: Borderline. porch runs most tests of both crates, but not those for optional third-party
    types. It names CI's command, though only in the closing list of further commands.
- name: eclipse-ee4j--jaxrs-api
  repository: eclipse-ee4j/jaxrs-api
  source: Debian's source tarball jaxrs-api 2.1.2-2
  ci: '`mvn test -B` in jaxrs-api and in examples, on Travis'
  detected:
  - (cd jaxrs-api && mvn --batch-mode test)
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: porch runs the same goal in jaxrs-api, which holds all the tests. The examples project has
    none.
- name: codehaus-plexus--plexus-containers
  repository: codehaus-plexus/plexus-containers
  source: Debian's source tarball plexus-containers 2.1.1-1
  ci: Apache's shared Maven workflow at v1; the versions that could be read run `mvn -P run-its
    verify`
  detected:
  - mvn --batch-mode verify
  named_as_not_run: []
  verdict: silently wrong
  set_up: enough
  why: Borderline, as only later versions of the shared workflow could be read. porch's `mvn verify`
    leaves out the two integration projects of the run-its profile. porch says that it did not
    compare this CI, but does not name those tests.
- name: paul-hammant--qdox
  repository: paul-hammant/qdox
  source: Debian's source tarball qdox2 2.0.3-1
  ci: '`mvn clean install`'
  detected:
  - mvn --batch-mode verify
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: porch's `mvn verify` runs the same unit and integration tests. The tarball lacks the yacc
    binaries that the build needs, which is not held against porch.
- name: peek--peek
  repository: peek/peek
  source: Debian's source tarball ruby-peek 1.1.0-2
  ci: Travis's default `bundle exec rake`, whose default task is test
  detected:
  - bundle exec rake test
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: porch runs the same task with the main Gemfile.
- name: dkubb--ice_nine
  repository: dkubb/ice_nine
  source: Debian's source tarball ruby-ice-nine 0.11.2-2
  ci: '`bundle exec rake ci:metrics`, a task of the devtools gem for specs and code metrics'
  detected:
  - bundle exec rspec
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: porch's rspec runs all the unit and integration specs, and porch names CI's task as not run.
    The task is defined outside the repository and was not read.
- name: Nyholm--psr7
  repository: Nyholm/psr7
  source: Debian's source tarball php-nyholm-psr7 1.8.2-2
  ci: '`./vendor/bin/phpunit`'
  detected:
  - vendor/bin/phpunit
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: porch runs the same command after `composer update`, as CI does.
- name: predis--predis
  repository: predis/predis
  source: Debian's source tarball php-nrk-predis 2.4.1-1
  ci: '`vendor/bin/phpunit` against Redis, then further runs for Relay, Redis Stack and a cluster'
  detected:
  - vendor/bin/phpunit
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: Borderline. porch runs the main suite with CI's command. It leaves out the Relay, Stack and
    cluster runs, which only part of the matrix has, and names each.
- name: AOMediaCodec--libavif
  repository: AOMediaCodec/libavif
  source: Debian's source tarball libavif 1.4.2-1
  ci: ctest, after a CMake build with codecs, apps and GoogleTest turned on
  detected:
  - mkdir -p .porch-build && echo '*' > .porch-build/.gitignore && cmake -S . -B .porch-build
    -DAVIF_BUILD_TESTS=ON && cmake --build .porch-build --parallel 4 && ctest --test-dir
    .porch-build --output-on-failure --no-tests=error
  named_as_not_run:
  - tests/ (*.sh)
  verdict: wrong, and said
  set_up: enough
  why: porch turns on the tests but no codec, so aviftest cannot decode its images and fails. The
    GoogleTest and command-line suites are not built either, and porch's list of missing options
    leaves out AVIF_GTEST and the codec choices.
- name: mity--md4c
  repository: mity/md4c
  source: Debian's source tarball md4c 0.5.3-1
  ci: '`python3 ./scripts/run-tests.py` after a CMake build'
  detected: []
  named_as_not_run: []
  verdict: wrong, and said
  set_up: enough
  why: porch finds no test command. It says so, and names CI's script as not run.
- name: Cysharp--ZString
  repository: Cysharp/ZString
  source: skeleton from the repository's files
  ci: '`dotnet test -c Release --no-build` on the solution, after a Release build'
  detected:
  - dotnet test ZString.sln
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: porch tests the same solution, in Debug rather than Release. Judged on a skeleton whose
    solution and some project files are older than its workflows.
- name: beam-telemetry--telemetry_metrics
  repository: beam-telemetry/telemetry_metrics
  source: skeleton from the repository's files
  ci: '`mix coveralls.json`, which runs the ExUnit suite with coverage'
  detected:
  - mix test
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: porch's `mix test` runs the same suite after `mix deps.get`. Judged on a skeleton of version
    1.1.0.
