# A scripted agent. As builder it applies the patch $1, once. As reviewer it approves.
set -e
cat > /dev/null

if [ "$PORCH_ROLE" = reviewer ]; then
    echo "VERDICT: APPROVE"
    exit
fi

if [ "$PORCH_PHASE" = implement ] && [ ! -e "$1.applied" ]; then
    git apply --whitespace=nowarn "$1"
    touch "$1.applied"
fi

if [ -n "$PORCH_ARTIFACT" ]; then
    mkdir -p "$(dirname "$PORCH_ARTIFACT")"
    printf '# Change\n\n## Summary\nThe task is done.\n' > "$PORCH_ARTIFACT"
fi
echo "Done."
