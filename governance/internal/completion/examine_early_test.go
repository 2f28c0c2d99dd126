package completion_test

import "testing"

// The early run has the lowest priority, by which this test command tells that it has no network.
func TestATestThatNeedsTheNetworkStillCountsAsRunAtTheStart(t *testing.T) {
	for name, offline := range map[string]string{"skips": "ok 2 online # SKIP", "fails": "not ok 2 online"} {
		t.Run(name, func(t *testing.T) {
			r, sh := newProject(t, "")
			sh(`cd repo; cat >test.sh <<'END'
echo ok 1 value
if grep -q yes src/value; then :; elif [ "$(nice)" = 19 ]; then echo '` + offline + `'; else echo ok 2 online; fi
echo 1..2
END
commit`)
			w := start(t, r)
			sh("echo yes >repo/src/value")
			_, err := w.Complete(t.Context(), "")
			decide(t, r, err, "1 of the 2 tests that ran at the start no longer run", false)
		})
	}
}
