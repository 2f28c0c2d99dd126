package blametest

import "testing"

func TestBlameReachesBothRates(t *testing.T) {
	t.Parallel()
	var score Score
	for seed := range uint64(2) {
		score.Add(Run(t, seed, 6))
	}
	score.Check(t)
}
