#!/bin/sh
# Stands in for `cargo`, so that `cargo test` goes on after a target whose tests fail.

helpers=${0%/bin/cargo}

# Without this folder on the PATH, a test that starts `cargo` gets the real one.
PATH=:$PATH:
while :; do
  case $PATH in
    *":$helpers/bin:"*) PATH=${PATH%%":$helpers/bin:"*}:${PATH#*":$helpers/bin:"} ;;
    *) break ;;
  esac
done
PATH=${PATH#:}
PATH=${PATH%:}

toolchain=
case $1 in
  +*)
    toolchain=$1
    shift
    ;;
esac
if [ "$1" = test ] && [ -z "$PYTEST_CURRENT_TEST" ]; then
  # These tell the snapshot libraries insta and expect-test to write nothing.
  export INSTA_UPDATE=no
  unset UPDATE_EXPECT
  case " $* " in
    *" --no-fail-fast "*) ;;
    *)
      shift
      set -- test --no-fail-fast "$@"
      ;;
  esac
fi
exec cargo ${toolchain:+"$toolchain"} "$@"
