# The builder and the reviewer. The simulation writes each turn's script, and judges the world both
# before and after it runs. That tells what the agent destroyed from what porch destroyed.
cat > /dev/null
exec 3< "$SIMULATION_CONTROL/agent" 4> "$SIMULATION_CONTROL/events"

echo "turn|$$|$PORCH_ROLE|$PORCH_PHASE|$PORCH_ARTIFACT|$(pwd -P)" >&4
read -r reply <&3 || exit 1
sh "$SIMULATION_CONTROL/turn.sh" > /dev/null 2>&1 3<&- 4>&-

echo "acted" >&4
read -r reply <&3 || exit 1
echo "$reply"
