// Package bench measures the built binary beside its peers, in one run, and
// reports ratios. Run it with `make bench`; docs/measurements.md has the figures.
package bench
