# Keeps the events of `go test -json`, and prints what `go test` would have printed.
#
# `style` is plain, verbose or json. With `measuring`, porch has added coverage: its figures are
# left out, and so is a package that fails, since that one will be run again.

function field(name,    start, text) {
  start = index($0, "\"" name "\":\"")
  if (!start) return ""
  text = substr($0, start + length(name) + 4)
  gsub(/\\\\/, "\001", text)
  gsub(/\\"/, "\002", text)
  text = substr(text, 1, index(text, "\"") - 1)
  gsub(/\\n/, "\n", text)
  gsub(/\\r/, "\r", text)
  gsub(/\\t/, "\t", text)
  gsub(/\\u001b/, "\033", text)
  gsub(/\\u003c/, "<", text)
  gsub(/\\u003e/, ">", text)
  gsub(/\\u0026/, "\\&", text)
  gsub(/\002/, "\"", text)
  return with_backslashes(text)
}

# Versions of awk disagree on a backslash in the replacement of gsub.
function with_backslashes(text,    parts, count, joined, i) {
  count = split(text, parts, "\001")
  joined = parts[1]
  for (i = 2; i <= count; i++) joined = joined "\\" parts[i]
  return joined
}

function hold(package, test, text,    number) {
  number = ++held[package]
  texts[package, number] = text
  owners[package, number] = test
}

function is_shown(package, number, has_failed,    test) {
  if (style != "plain") return 1
  if (!has_failed) return number == held[package]
  test = owners[package, number]
  if (texts[package, number] ~ /^=== (RUN|PAUSE|CONT|NAME) /) return 0
  return !((package, test) in fine)
}

function release(package, has_failed, is_wanted,    number) {
  for (number = 1; number <= held[package]; number++) {
    if (is_wanted && is_shown(package, number, has_failed)) printf "%s", texts[package, number]
    delete texts[package, number]
    delete owners[package, number]
  }
  held[package] = 0
  fflush()
}

function without_coverage(package, text) {
  if (text ~ /^coverage: /) return ""
  if (text ~ /^\t.*\tcoverage: /) return "?   \t" package "\t[no test files]\n"
  sub(/\tcoverage: (\[no statements\]|[0-9.]+% of statements( in [^[\n]*[^[ \n])?)/, "", text)
  return text
}

BEGIN {
  run = ENVIRON["RUN"]
  events = run (measuring ? "/measured-events" : "/events")
}

{ print > events }

!/^\{"/ {
  if (!measuring) print
  next
}

{
  action = field("Action")
  package = field("Package")
  test = field("Test")
  text = field("Output")
}

# If a test exits with status 0, Go gives it the package's last two events.
index(text, "ok  \t" package "\t") == 1 { exited[package] = 1 }
package in exited { test = "" }

action ~ /^build-/ {
  if (measuring) next
  if (style == "json") print
  else printf "%s", text | "cat 1>&2"
  next
}

# To wait for the same timeout again would take too long.
text ~ /^panic: test timed out/ {
  timed_out = 1
  printf "" > (run "/timed-out")
}

style == "json" { hold(package, test, $0 "\n") }

style != "json" && action == "output" {
  if (measuring && test == "") text = without_coverage(package, text)
  if (text != "") hold(package, test, text)
}

test != "" && (action == "pass" || action == "skip") {
  if (!((package, test) in failed)) fine[package, test] = 1
}

test != "" && action == "fail" {
  failed[package, test] = 1
  delete fine[package, test]
}

test == "" && (action == "pass" || action == "skip") {
  print package > (run "/passed")
  release(package, 0, 1)
}

test == "" && action == "fail" && !measuring {
  close("cat 1>&2")
  release(package, 1, 1)
}

END {
  for (package in held) release(package, 1, !measuring || timed_out)
}
