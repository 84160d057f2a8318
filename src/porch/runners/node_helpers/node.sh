#!/bin/sh
# Stands in for `node`, to add the preload even where a script sets NODE_OPTIONS to its own.

helpers=${0%/bin/node}
preload="--require \"$helpers/preload.cjs\""

# The search starts after this folder. A version manager's shim that stands before it, and has
# looked for `node` in its turn, is thus not started again.
node=
remaining=:$PATH:
remaining=${remaining##*":$helpers/bin:"}
while [ -z "$node" ] && [ -n "$remaining" ]; do
  candidate=${remaining%%:*}/node
  remaining=${remaining#*:}
  if [ -f "$candidate" ] && [ -x "$candidate" ]; then
    node=$candidate
  fi
done
if [ -z "$node" ]; then
  echo "node: not found" >&2
  exit 127
fi
# A shim that stands after it may come back here, and is then left to find the real one.
if [ "$PORCH_NODE_WRAPPER" = $$ ]; then
  PATH=${PATH%%"$helpers/bin:"*}${PATH#*"$helpers/bin:"}
fi
export PORCH_NODE_WRAPPER=$$

case $NODE_OPTIONS in
  *"$preload"*) NODE_OPTIONS=${NODE_OPTIONS%%"$preload"*}${NODE_OPTIONS#*"$preload"} ;;
esac
case " $NODE_OPTIONS $* " in
  # The permission model would refuse to read the preload.
  *" --permission "* | *" --experimental-permission "*) exec "$node" "$@" ;;
  *" --test "*)
    # From Node 22 on, the process that finds the test files loads no preload.
    if [ "$PORCH_INSIDE_TESTS" != "${helpers%/*}" ] && [ -z "$PYTEST_CURRENT_TEST" ]; then
      { echo '{"kind": "runner"}' > "$helpers/report.$$.search"; } 2>/dev/null
    fi
    ;;
esac
NODE_OPTIONS=${NODE_OPTIONS# }
export NODE_OPTIONS="$preload${NODE_OPTIONS:+ $NODE_OPTIONS}"
exec "$node" "$@"
