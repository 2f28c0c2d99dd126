# `go test -exec` gives this a test program that holds several mutants. It runs the program once for each, and reports
# the numbers of those that make it fail. Without a mutant the program must pass, both before and after, or a failure
# could come from what an earlier run left behind.
report=$REMIT_COVERAGE/go-$$.mutants
echo unknown >"$report"
began=$(date +%s)
"$@" || exit
# Slow tests gain little from one compilation, and could overrun the time for mutants.
[ $(($(date +%s) - began)) -le 5 ] || exit 0

set -- "$@" -test.failfast -test.timeout=50s
caught=''
for number in $REMIT_GO_MUTANTS; do
	REMIT_MUTANT=$number "$@" >/dev/null 2>&1 || caught="$caught $number"
done
if "$@" >/dev/null 2>&1; then
	echo "$caught" >"$report"
fi
