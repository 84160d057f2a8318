# The verdicts are model-labelled, by reading each repository's CI.
- name: tomlkit
  repository: python-poetry/tomlkit
  source: Debian's source tarball python-tomlkit 0.13.3
  restored:
  - .github/workflows/tests.yml
  - .gitmodules
  - poetry.lock (empty placeholder)
  ci: poetry install, then poetry run pytest -q tests
  detected:
  - poetry run python -m pytest
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: The same suite in the same Poetry environment.
- name: markdown-exec
  repository: pawamoy/markdown-exec
  source: Debian's source tarball markdown-exec 1.12.3
  restored: []
  ci: make setup (uv), then make test, which runs pytest on tests with config/pytest.ini
  detected:
  - python -m pytest
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: Plain pytest collects the same tests, without CI's warning filters and coverage. The set-up
    installs the groups that CI syncs.
- name: jupyterlab-server
  repository: jupyterlab/jupyterlab_server
  source: Debian's source tarball jupyterlab-server 2.28.0
  restored: []
  ci: hatch run cov:test, which is pytest with the test extra
  detected:
  - python -m pytest
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: The same suite, with the same extra installed.
- name: pytest-xdist
  repository: pytest-dev/pytest-xdist
  source: Debian's source tarball pytest-xdist 3.8.0
  restored: []
  ci: tox over pytest versions, each running pytest with the testing extra
  detected:
  - python -m pytest
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: The same suite. The few tests that need psutil or setproctitle skip, as they do in CI's main
    jobs.
- name: pyproject-metadata
  repository: pypa/pyproject-metadata
  source: Debian's source tarball pyproject-metadata 0.9.1
  restored: []
  ci: a nox session that installs the test extra and runs pytest on tests
  detected:
  - python -m pytest
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: The same suite, with the same extra installed.
- name: httpcore
  repository: encode/httpcore
  source: Debian's source tarball httpcore 1.0.9
  restored: []
  ci: scripts/install, then scripts/test, which is coverage run -m pytest
  detected:
  - python -m pytest
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: The same suite, from the same requirements file.
- name: django-storages
  repository: jschneier/django-storages
  source: Debian's source tarball python-django-storages 1.14.6
  restored: []
  ci: tox over Python and Django versions, each running pytest
  detected:
  - tox -e py
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: The tox environment brings the settings, extras and pytest, with the newest Django instead of
    a matrix.
- name: memray
  repository: bloomberg/memray
  source: Debian's source tarball python-memray 1.17.0+dfsg
  restored: []
  ci: make dev-install pycoverage (pytest on tests), wheel tests, valgrind and helgrind
  detected:
  - python -m pytest
  - npm test
  named_as_not_run: []
  verdict: wrong, and said
  set_up: enough
  why: CI passes the tests folder to pytest. Bare pytest also collects docs/tutorials/tests, a
    second package named tests, so collection fails on untouched code.
- name: tenacity
  repository: jd/tenacity
  source: Debian's source tarball python-tenacity 9.1.4
  restored: []
  ci: tox, which runs pytest and then Sphinx's doctests and HTML build
  detected:
  - python -m pytest
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: The pytest suite is run. The documentation's doctests are left out, and doctor names the tox
    command that has them.
- name: ava
  repository: avajs/ava
  source: Debian's source tarball node-ava 5.3.1+dfsg+~cs46.3.10
  restored: []
  ci: npm run cover (test-ava and tap), tsc and xo
  detected:
  - npm test
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: npm test runs xo, tsc and the same cover script.
- name: jszip
  repository: Stuk/jszip
  source: Debian's source tarball node-jszip 3.10.1+dfsg
  restored: []
  ci: npm run lint, npm test (Node and Playwright browsers) and a benchmark
  detected:
  - npm test
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: The same command. This Playwright version fetches its browsers when it is installed.
- name: vega-embed
  repository: vega/vega-embed
  source: Debian's source tarball node-vega-embed 6.23.0
  restored: []
  ci: yarn lint, yarn build and yarn jest test/
  detected:
  - yarn test
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: yarn test builds the style module and runs the same Jest suite.
- name: pathe
  repository: unjs/pathe
  source: skeleton from the repository's files
  restored:
  - .github/workflows/ci.yml
  - package.json
  - vite.config.ts
  - pnpm-lock.yaml (empty placeholder)
  ci: pnpm lint, build, test:types and vitest --coverage
  detected:
  - pnpm test
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: pnpm test runs the lint and the same Vitest suite once.
- name: webassemblyjs
  repository: xtuc/webassemblyjs
  source: Debian's source tarball node-webassemblyjs 1.11.4+dfsg+~cs10.11.17
  restored: []
  ci: 'Travis: make test-ci, which is the Mocha suite, twelve WebAssembly spec files and lint'
  detected:
  - yarn test
  named_as_not_run:
  - scripts/ (*.js)
  verdict: silently wrong
  set_up: enough
  why: yarn test runs only Mocha. Nothing names the spec conformance suite that every Linux test job
    runs; the scripts folder that is named is not that suite. Borderline, since Mocha is the larger
    suite.
- name: go-redis
  repository: redis/go-redis
  source: Debian's source tarball golang-github-redis-go-redis 9.17.2
  restored: []
  ci: 'make test.ci: go test -race -skip Example in each module against Redis; doctests in a job of their
    own'
  detected:
  - go test ./...
  - (cd extra/rediscmd && go test ./...)
  - (cd extra/redisotel && go test ./...)
  - (cd internal/customvet && go test ./...)
  named_as_not_run: []
  verdict: wrong, and said
  set_up: enough
  why: 'Without -skip Example, the doctests package runs at the same time as the main suite, and both
    flush database 0 of one server, so failures are to be expected. Borderline: this is a race, judged
    by reading.'
- name: golang-jwt
  repository: golang-jwt/jwt
  source: Debian's source tarball golang-github-golang-jwt-jwt-v5 5.3.1
  restored: []
  ci: go test -race ./...
  detected:
  - go test ./...
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: The same packages, without the race detector.
- name: fq
  repository: wader/fq
  source: Debian's source tarball fq 0.9.0
  restored: []
  ci: 'make test and make test-race: go test, jq test files and three expect scripts'
  detected:
  - go test ./...
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: The Go suite, which holds the format tests, is run. The smaller jq and expect suites are left
    out, and doctor names make test.
- name: itertools
  repository: rust-itertools/itertools
  source: Debian's source tarball rust-itertools 0.13.0
  restored:
  - Cargo.toml (from the Cargo.toml.orig in the tarball)
  ci: cargo test --all-features
  detected:
  - cargo test --workspace --all-features
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: The same tests with the same features.
- name: tuigreet
  repository: apognu/tuigreet
  source: Debian's source tarball tuigreet 0.9.1
  restored: []
  ci: cargo test, then the nsswrapper tests under a preloaded library
  detected:
  - cargo test --workspace
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: The main suite is run, and doctor names the nsswrapper command.
- name: easymock
  repository: easymock/easymock
  source: Debian's source tarball easymock 5.5.0
  restored: []
  ci: ./mvnw clean verify -Pall-no-android,fullBuild
  detected:
  - ./mvnw --batch-mode verify -Dgpg.skip
  named_as_not_run:
  - test-deploy/ (*.java)
  verdict: right
  set_up: enough
  why: The core and its six test modules are run. The test-deploy module, which only a profile adds,
    is named as not run.
- name: json-smart
  repository: netplex/json-smart-v2
  source: Debian's source tarball json-smart 2.5.2
  restored: []
  ci: mvn install and mvn clean test in each of three folders, in order
  detected:
  - (cd accessors-smart && mvn --batch-mode test)
  - (cd json-smart && mvn --batch-mode test)
  - (cd json-smart-action && mvn --batch-mode test)
  named_as_not_run: []
  verdict: right
  set_up: short
  why: All three suites are run. But CI installs each module for the next and porch does not, so a
    module gets the published release of its sibling, or nothing at an unreleased version. The
    set-up label is borderline.
- name: reactive-streams
  repository: reactive-streams/reactive-streams-jvm
  source: Debian's source tarball reactive-streams 1.0.3
  restored:
  - .github/workflows/ci.yml
  - gradlew (empty placeholder)
  ci: ./gradlew check
  detected:
  - ./gradlew --no-daemon test
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: In this build check adds no suite to test.
- name: rspec-rails
  repository: rspec/rspec-rails
  source: Debian's source tarball ruby-rspec-rails 8.0.4
  restored: []
  ci: 'script/run_build: the specs, generated example applications, Cucumber features and snippets'
  detected:
  - bundle exec rspec
  named_as_not_run:
  - features/ (*.feature)
  verdict: right
  set_up: enough
  why: The specs are run. The features are named as not run, and doctor names script/run_build,
    which has the other suites.
- name: mustermann
  repository: sinatra/mustermann
  source: Debian's source tarball ruby-mustermann 3.0.0
  restored: []
  ci: bundle exec rake, which runs rspec from the top for both gems
  detected:
  - (cd mustermann && bundle exec ruby -Ilib -Itest -e
    'Dir["{test,tests,spec}/**/{test_*,spec_*,*_test,*_spec}.rb"].each { |file| require "./#{file}"
    }')
  - (cd mustermann-contrib && bundle exec ruby -Ilib -Itest -e
    'Dir["{test,tests,spec}/**/{test_*,spec_*,*_test,*_spec}.rb"].each { |file| require "./#{file}"
    }')
  named_as_not_run: []
  verdict: wrong, and said
  set_up: enough
  why: The commands load RSpec files as if they were Minitest, so no example runs. SimpleCov's
    minimum of 100% should then fail them, and doctor names bundle exec rake.
- name: roundcube
  repository: roundcube/roundcubemail
  source: Debian's source tarball roundcube 1.6.20+dfsg
  restored: []
  ci: copies composer.json-dist into place, composer install, phpunit -c tests/phpunit.xml; browser
    tests
  detected: []
  named_as_not_run:
  - plugins/archive/ (*.php)
  - plugins/attachment_reminder/ (*.php)
  - plugins/markasjunk/ (*.php)
  - plugins/zipdownload/ (*.php)
  - tests/ (*.php)
  verdict: wrong, and said
  set_up: short
  why: No test command or set-up is found, as there is no composer.json and the PHPUnit file is in
    tests. porch says so, and names the tests and CI's command.
- name: deepcopy
  repository: myclabs/DeepCopy
  source: Debian's source tarball php-deepcopy 1.13.1
  restored: []
  ci: composer update with COMPOSER_ROOT_VERSION set, then vendor/bin/phpunit
  detected:
  - vendor/bin/phpunit
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: The same command. PHPUnit depends on this package, so the set-up counts on Composer taking
    the version from the 1.x branch of a full clone.
- name: libzmq
  repository: zeromq/libzmq
  source: Debian's source tarball zeromq3 4.3.5
  restored: []
  ci: 'ci_build.sh: autotools or CMake builds with their tests, mostly with the draft API'
  detected:
  - mkdir -p .porch-build && echo '*' > .porch-build/.gitignore && cmake -S . -B .porch-build
    -DBUILD_TESTS=ON && cmake --build .porch-build --parallel 4 && ctest --test-dir .porch-build
    --output-on-failure --no-tests=error
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: CMake builds and runs the same tests, and turns the draft API on in a git checkout.
- name: range-v3
  repository: ericniebler/range-v3
  source: Debian's source tarball range-v3 0.12.0
  restored: []
  ci: CMake with Ninja over compilers and standards, then ctest
  detected:
  - mkdir -p .porch-build && echo '*' > .porch-build/.gitignore && cmake -S . -B .porch-build
    -DRANGE_V3_TESTS=ON && cmake --build .porch-build --parallel 4 && ctest --test-dir .porch-build
    --output-on-failure --no-tests=error
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: The same tests with one compiler, without the compile-only header checks.
- name: sqids-dotnet
  repository: sqids/sqids-dotnet
  source: skeleton from the repository's files
  restored:
  - .github/workflows/test.yaml
  - Sqids.sln (abridged)
  - src/Sqids/Sqids.csproj (abridged)
  - test/Sqids.Tests/Sqids.Tests.csproj (abridged)
  ci: dotnet test --configuration Release
  detected:
  - dotnet test Sqids.sln
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: The same solution, in the default configuration.
- name: nimble_csv
  repository: dashbitco/nimble_csv
  source: skeleton from the repository's files
  restored:
  - .github/workflows/ci.yml
  - mix.exs
  - mix.lock (empty placeholder)
  ci: mix deps.get, mix test
  detected:
  - mix test
  named_as_not_run: []
  verdict: right
  set_up: enough
  why: The same command.
