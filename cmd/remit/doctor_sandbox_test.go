package main

import (
	"os"
	"strings"
	"testing"
)

func TestDoctorPrintsTheAppArmorProfileForThisBinary(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	if got := sandboxRemedy("denied (sysctl kernel.apparmor_restrict_unprivileged_userns is 1)"); !strings.Contains(got, appArmorProfile(self)) {
		t.Errorf("under AppArmor: %s", got)
	}
	if got := sandboxRemedy("denied (sysctl user.max_user_namespaces is 0)"); strings.Contains(got, "AppArmor") {
		t.Errorf("for another cause: %s", got)
	}
	if got := appArmorProfile("/home/a b/[go]/remit"); !strings.Contains(got, `profile remit "/home/a b/\[go\]/remit" flags`) {
		t.Errorf("the path is not literal: %s", got)
	}
}
