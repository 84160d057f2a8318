#!/bin/sh
# Stands in for `go`. It runs `go test` with -json, keeps the events, and prints the usual text.

helpers=${0%/bin/go}
newline='
'

# Without this folder on the PATH, a test that starts `go` gets the real one.
wrapped_path=$PATH
PATH=:$PATH:
while :; do
  case $PATH in
    *":$helpers/bin:"*) PATH=${PATH%%":$helpers/bin:"*}:${PATH#*":$helpers/bin:"} ;;
    *) break ;;
  esac
done
PATH=${PATH#:}
PATH=${PATH%:}

IFS= read -r top < "$helpers/top"
top=$(cd -- "$top" 2>/dev/null && pwd -P) || exec go "$@"

if [ "$1" = -C ] && [ "$3" = test ] && cd -- "$2" 2>/dev/null; then
  shift 2
fi
if [ "$1" != test ]; then
  go=$(command -v go) || go=go
  # `go run` and `go tool` can start a program, such as gotestsum, that runs the tests.
  # But a version manager's shim that comes back here must find the real `go` next.
  if [ "$go" != go ] && [ "$PORCH_GO_WRAPPER" != $$ ]; then
    case $1 in
      run | tool) export PATH="$wrapped_path" PORCH_GO_WRAPPER=$$ ;;
    esac
  fi
  exec "$go" "$@"
fi
if [ "$PORCH_INSIDE_TESTS" = "${helpers%/*}" ] || [ -n "$PYTEST_CURRENT_TEST" ]; then
  exec go "$@"
fi
case $(pwd -P)/ in
  "$top"/*) ;;
  *) exec go "$@" ;;
esac
command -p awk 'BEGIN {}' 2>/dev/null || exec go "$@"
shift

# Go takes options, then packages, then more options. The packages are the arguments from
# number $first to number $last.
style=plain
own_coverage=
own_profile=
covers_others=
list_options=
packages=
first=0
last=0
position=0
awaited=
is_past_packages=

note_option() {
  case $1 in
    json=false | v=false) ;;
    json | json=*) style=json ;;
    v | v=* | test.v | test.v=*) [ $style = json ] || style=verbose ;;
    coverprofile=*) own_coverage=1 own_profile=${1#*=} ;;
    coverpkg=*) own_coverage=1 covers_others=1 ;;
    cover | cover=* | covermode=*) own_coverage=1 ;;
    tags=* | mod=* | modfile=* | race) list_options=$list_options-$1$newline ;;
    c | n | h | help | C=* | o=* | list=* | bench=* | fuzz=* | exec=*) is_unknown=1 ;;
  esac
}

is_unknown=
set -f
for argument in $GOFLAGS; do
  option=${argument#-}
  note_option "${option#-}"
done
for argument do
  position=$((position + 1))
  if [ -n "$awaited" ]; then
    note_option "$awaited=$argument"
    awaited=
    continue
  fi
  case $argument in
    -args | --args | --) break ;;
    -*) ;;
    *.go) is_unknown=1; continue ;;
    *)
      [ -z "$is_past_packages" ] || break
      [ $first -gt 0 ] || first=$position
      last=$position
      packages=$packages$argument$newline
      continue
      ;;
  esac
  [ $first = 0 ] || is_past_packages=1
  option=${argument#-}
  option=${option#-}
  case $option in
    *=*) note_option "$option" ;;
    C | asmflags | bench | benchtime | blockprofile | blockprofilerate | buildmode | compiler | \
      count | covermode | coverpkg | coverprofile | cpu | cpuprofile | exec | fuzz | \
      fuzzminimizetime | fuzztime | gccgoflags | gcflags | installsuffix | ldflags | list | \
      memprofile | memprofilerate | mod | modfile | mutexprofile | mutexprofilefraction | o | \
      outputdir | overlay | p | parallel | pgo | pkgdir | run | shuffle | skip | tags | timeout | \
      toolexec | trace | vet)
      awaited=$option
      ;;
    a | artifacts | asan | benchmem | buildvcs | c | cover | failfast | fullpath | h | help | \
      json | linkshared | modcacherw | msan | n | race | short | test.v | trimpath | v | work | x)
      note_option "$option"
      ;;
    # An option of the tests' own. No package can follow it.
    *) is_past_packages=1 ;;
  esac
done
[ -z "$is_unknown" ] || exec go test "$@"

IFS=$newline
run=$(command -p mktemp -d "$helpers/run.XXXXXX" 2>/dev/null) || exec go test "$@"
format='{{.ImportPath}}	{{.Dir}}	{{join .TestGoFiles "/"}}/{{join .XTestGoFiles "/"}}'
go list -e $list_options -f "$format" $packages > "$run/packages" 2>/dev/null || exec go test "$@"
printf '%s\n' "$top" > "$run/top"

if [ -e "$helpers/only" ]; then
  selected=
  while IFS='	' read -r package folder _; do
    while read -r wanted; do
      if [ "$folder" -ef "$top/$wanted" ]; then
        selected=$selected$package$newline
      fi
    done < "$helpers/only"
  done < "$run/packages"
  if [ -z "$selected" ]; then
    : > "$run/ended"
    exit 0
  fi
  packages=$selected
fi

covered=
if [ -s "$helpers/measure" ]; then
  : > "$run/measured"
  format='{{if and .GoFiles (not .Error)}}{{.ImportPath}}	{{.Dir}}{{end}}'
  while read -r wanted; do
    go list -e $list_options -f "$format" "$top/$wanted" >> "$run/measured" 2>/dev/null
  done < "$helpers/measure"
  while IFS='	' read -r package _; do
    covered=${covered:+$covered,}$package
  done < "$run/measured"
fi

# Runs `go test` on $packages, with $before and $after around the command's own options.
run_tests() {
  position=0
  for argument do
    shift
    position=$((position + 1))
    if [ $position = $first ]; then
      set -- "$@" $packages $after
    elif [ $first = 0 ] && [ -n "$after" ] && [ "${argument##*-}" = failfast ]; then
      continue
    elif [ $position -lt $first ] || [ $position -gt $last ]; then
      set -- "$@" "$argument"
    fi
  done
  {
    PORCH_INSIDE_TESTS=${helpers%/*} go test -json $before "$@"
    echo $? > "$run/status"
  } | RUN=$run command -p awk -v style=$style -v measuring=$measuring -f "$helpers/print.awk"
  read -r status < "$run/status" || status=1
}

after=
[ ! -e "$helpers/keep-going" ] || after=-failfast=false
before=
measuring=0
if [ -n "$covered" ] && [ -z "$own_coverage" ]; then
  measuring=1
  # A cached profile can describe an earlier version of a covered package.
  before=-count=1$newline-coverpkg=$covered$newline-coverprofile=$run/profile
fi
run_tests "$@"

# Measuring can itself fail a test, such as one that counts allocations or starts its own binary.
# So the verdict on a package that failed comes from a run without it.
if [ $measuring = 1 ] && [ "$status" != 0 ] && [ ! -e "$run/timed-out" ]; then
  # A package that is not known to have passed may never have started.
  remaining=
  for package in $(command -p cut -f 1 "$run/packages"); do
    command -p grep -qxF -- "$package" "$run/passed" 2>/dev/null && continue
    remaining=$remaining$package$newline
  done
  [ -z "$remaining" ] || [ -e "$helpers/only" ] || packages=$remaining
  before=
  measuring=0
  run_tests "$@"
fi

if [ -n "$own_profile" ] && [ -f "$own_profile" ]; then
  name=partial-profile
  [ -z "$covers_others" ] || name=profile
  command -p cp -- "$own_profile" "$run/$name"
fi
: > "$run/ended"
exit "$status"
