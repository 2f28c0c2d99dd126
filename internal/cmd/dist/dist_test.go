package main

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

func TestSemantic(t *testing.T) {
	for version, want := range map[string]string{
		"v1.2.3": "1.2.3", "1.2.3": "1.2.3", "v1.2.3-4-g0a1b2c3-dirty": "1.2.3-4-g0a1b2c3-dirty",
		"0a1b2c3": "0.0.0-dev", "1234567": "0.0.0-dev", "v1.2": "0.0.0-dev", "dev": "0.0.0-dev",
	} {
		if got := semantic(version); got != want {
			t.Errorf("%s became %s, want %s", version, got, want)
		}
	}
}

func TestWindowsStartsTheProgramWithoutAShell(t *testing.T) {
	const want = "map[args:[serve-bundle ${user_config.folders}] command:${__dirname}/server/remit.exe]"
	if got := fmt.Sprint(launch("windows", "server/remit.exe")); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAModuleWithoutALicenceStopsTheRelease(t *testing.T) {
	if _, err := licencesIn(t.TempDir()); err == nil || !strings.Contains(err.Error(), "no licence") {
		t.Errorf("got %v", err)
	}
	if text, err := licencesIn("../../.."); err != nil || !bytes.Contains(text, []byte("Apache License")) {
		t.Errorf("remit's own was not found: %v", err)
	}
}
