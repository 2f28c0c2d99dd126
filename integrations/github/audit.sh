#!/usr/bin/env bash
# Runs the audit, and publishes the job's summary and annotations. It exits as remit does.
set -euo pipefail

report=$(mktemp -d "$RUNNER_TEMP/remit-audit.XXXXXX")
echo "report-dir=$report" >>"$GITHUB_OUTPUT"
# The audit replaces this, so a run that fails early never leaves an old pass on show.
printf '## remit audit could not run\n\nSee the log of the job.\n' >"$report/summary.md"
trap 'cat "$report/summary.md" >>"$GITHUB_STEP_SUMMARY"' EXIT

flags=()
flag() {
  case $2 in
    true) flags+=("--$1") ;;
    false) ;;
    *) echo "::error::The input $1 must be true or false."; exit 2 ;;
  esac
}
flag require-receipt "$AUDIT_REQUIRE_RECEIPT"
flag require-trace "$AUDIT_REQUIRE_TRACE"
flag verify "$AUDIT_VERIFY"
if [ "$AUDIT_VERIFY" = true ]; then
  flag accept-weakened "$AUDIT_ACCEPT_WEAKENED"
fi

if ! remit=$(command -v remit); then
  remit=$RUNNER_TEMP/remit-bin/remit
  CGO_ENABLED=1 GOTOOLCHAIN=auto go build -C "$GITHUB_ACTION_PATH/../.." -trimpath -buildvcs=false -o "$remit" ./cmd/remit
fi

branch=${AUDIT_BASE#refs/heads/}
base=refs/remotes/origin/$branch
if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
  git fetch --quiet --no-tags --unshallow origin "+refs/heads/$branch:$base"
elif ! git show-ref --quiet --verify "$base"; then
  git fetch --quiet --no-tags origin "+refs/heads/$branch:$base"
fi

# The report quotes the branch, and none of that may be taken for a workflow command.
resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$resume"
status=0
"$remit" audit --report-dir "$report" ${flags[@]+"${flags[@]}"} "$base" 2>&1 || status=$?
echo "::$resume::"
if [ -f "$report/annotations.txt" ]; then
  cat "$report/annotations.txt"
fi
exit "$status"
