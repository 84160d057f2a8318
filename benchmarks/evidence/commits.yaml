# Commits of third-party projects, which Debian carries as patches. Each is its authors' work.
#
# Provenance. A commit's base is the project's release with the earlier patches of Debian's series,
# so it is not a checkout of the commit's parent. Debian may have adapted a patch to that release.
# `origin` is the upstream commit that the patch's header names. `exported` is the id in its `From`
# line, which may be that of Debian's cherry-pick. No id was compared with the upstream repository.
#
# Choice. The projects are small libraries whose Debian packages carry upstream commits. From each,
# every patch is taken whose header gives such an id and that is not Debian's own, unless the suite
# fails after it. None was chosen or left out for its grade. Most are security fixes and the commits
# that came with them, so features and refactors are scarce.
#
# Left out: two commits of Node's tmp, whose suite exits before it runs a test, and has 15 failures
# without that exit. Not tried: httplib2, lodash, dottie, serialize-javascript and idna 3.3.
# Waitress's a2cfaab2c980 is left out, since its suite hangs until the next commit.
# Werkzeug's patch for PYTHONPATH is left out, since nothing in it shows that it was merged.
# No patch of the Go packages that were looked at names an upstream commit.
waitress:
  debian: [bookworm, waitress, 2.1.2-2+deb12u1]
  sdist: waitress==2.1.2
  pip: [pytest==8.3.5, pytest-cov==5.0.0]
  test: PYTHONPATH=src python -m pytest --no-cov
  commits:
    - {exported: f53910e5463b, patch: 0001-Fix-a-race-condition}
    - {exported: 264eb0ddeea7, patch: 0002-Make-DummySock}
    - {exported: 72176921186f, patch: 0003-Add-a-new-test}
    - {exported: 8ef9217ae753, patch: 0004-Remove-test}
    - {exported: 4adc02c27a1c, patch: 0005-When-closing}
    - {exported: 3bac1b72c973, patch: 0006-Don-t-exit}
    - {exported: daa92aee796a, patch: 0008-HTTPChannel}
werkzeug:
  debian: [bookworm, python-werkzeug, 2.2.2-3+deb12u1]
  sdist: werkzeug==2.2.2
  pip:
    - pytest==7.1.2
    - pytest-timeout==2.1.0
    - pytest-xprocess==0.19.0
    - ephemeral-port-reserve==1.1.4
    - cryptography==37.0.4
    - greenlet==2.0.2
    - watchdog==2.1.9
    - markupsafe==2.1.5
  test: PYTHONPATH=$PWD/src python -m pytest
  commits:
    - {origin: cf275f42acad, patch: 0003-don-t-strip}
    - {origin: 517cac5a804e, patch: 0004-limit-the-maximum}
    - {origin: b1916c0c083e, patch: CVE-2023-46136}
    - {origin: 71b69dfb7df3, patch: CVE-2024-34069-1}
    - {origin: 890b6b62634f, patch: CVE-2024-34069-2}
    - {origin: 8760275afb72, patch: CVE-2024-49767}
pyasn1:
  debian: [trixie, pyasn1, 0.6.1-1+deb13u3]
  pip: []
  test: python -m unittest discover -s tests
  commits:
    - {origin: 3908f144229e, patch: CVE-2026-23490}
    - {origin: 5a49bd1fe93b, patch: CVE-2026-30922}
    - {origin: e60c691cb91a, patch: CVE-2026-59886}
    - {origin: 628e36ecbb52, patch: CVE-2026-59884}
    - {origin: 45bdb19eb7df, patch: CVE-2026-59885}
jinja:
  debian: [bookworm, jinja2, 3.1.2-1+deb12u3]
  pip: [pytest==7.4.4, markupsafe==2.1.5]
  test: PYTHONPATH=src python -m pytest
  commits:
    - {exported: 77f43366d3a7, patch: 0001-xmlattr-filter}
    - {exported: 7be792b4f0d4, patch: 0002-disallow-invalid}
    - {origin: 767b23617628, patch: 0006-Fix-CVE-2024-56201}
    - {origin: 48b0687e05a5, patch: 0007-Fix-CVE-2024-56326}
idna:
  debian: [trixie, python-idna, 3.10-1+deb13u1]
  pip: [pytest==8.3.5]
  test: python -m pytest
  commits:
    - {exported: 839cbaa1228d, patch: 0001-Merge-commit}
    - {exported: 099f7900b9e6, patch: 0002-Use-valid_string_length}
    - {exported: 8388441c012b, patch: 0003-Enforce-early}
python-multipart:
  debian: [trixie, python-multipart, 0.0.20-1.1~deb13u1]
  sdist: python-multipart==0.0.20
  pip: [pytest==8.3.5, pyyaml==6.0.2]
  test: python -m pytest
  commits:
    - {origin: 9433f4bbc965, patch: CVE-2026-24486}
    - {origin: 0fb59a9df0f2, patch: chore-add-return-type}
h11:
  debian: [bookworm, python-h11, 0.14.0-1.1~deb12u1]
  pip: [pytest==7.4.4]
  test: python -m pytest h11
  commits:
    - {exported: 8b97933b259f, patch: 0001-Validate-Chunked}
cipher-base:
  debian: [bookworm, node-cipher-base, 1.0.4-6+deb12u1]
  npm: [tape@4.17.0, inherits@2.0.4, safe-buffer@5.2.1, to-buffer@1.2.1]
  test: node test.js
  commits:
    - {origin: 8fd13643, patch: CVE-2025-9287}
sha.js:
  debian: [bookworm, node-sha.js, 2.4.11+~2.4.0-2+deb12u1]
  npm:
    - tape@4.17.0
    - inherits@2.0.4
    - safe-buffer@5.2.1
    - to-buffer@1.2.1
    - buffer@2.8.2
    - hash-test-vectors@1.3.2
    - typedarray@0.0.6
  test: node_modules/.bin/tape test/*.js
  commits:
    - {origin: f2a258e9, patch: CVE-2025-9288}
