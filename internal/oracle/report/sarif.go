package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/url"

	"remit/internal/oracle"
	"remit/internal/spec/contract"
)

// The parts of SARIF 2.1.0 that code hosts read.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version,omitempty"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifRule struct {
		ID      string    `json:"id"`
		Short   sarifText `json:"shortDescription"`
		Full    sarifText `json:"fullDescription"`
		Help    sarifText `json:"help"`
		HelpURI string    `json:"helpUri,omitempty"`
		Default struct {
			Level string `json:"level"`
		} `json:"defaultConfiguration"`
	}
	sarifInvocation struct {
		Successful    bool          `json:"executionSuccessful"`
		Notifications []sarifNotice `json:"toolExecutionNotifications"`
	}
	sarifNotice struct {
		Level   string    `json:"level"`
		Message sarifText `json:"message"`
	}
	sarifResult struct {
		RuleID string `json:"ruleId"`
		sarifNotice
		Locations    []sarifLocation   `json:"locations"`
		Fingerprints map[string]string `json:"partialFingerprints"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI  string `json:"uri"`
				Base string `json:"uriBaseId"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
)

// SARIF writes the result as SARIF 2.1.0, from the given version of remit. read returns a file's content, or nil
// if it is not to be read.
func SARIF(w io.Writer, r *oracle.Result, read func(path string) []byte, version string) error {
	run := sarifRun{Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name, driver.Version, driver.Rules = "remit", version, []sarifRule{}
	declared := map[string]bool{}
	for _, c := range r.Ran {
		if declared[c.ID] {
			continue
		}
		declared[c.ID] = true
		rule := sarifRule{ID: c.ID, Short: sarifText{cmp.Or(c.Name, c.ID)}, Full: sarifText{c.Statement()}, Help: sarifText{cmp.Or(c.Fix, c.Statement())}, HelpURI: c.HelpURL}
		rule.Default.Level = level(c.Severity)
		driver.Rules = append(driver.Rules, rule)
	}
	seen, hashes := map[string]int{}, map[string][]string{}
	for _, v := range r.Violations {
		var at sarifLocation
		at.Physical.Artifact.URI = (&url.URL{Path: v.File}).String()
		at.Physical.Artifact.Base = "%SRCROOT%"
		at.Physical.Region.StartLine = max(v.Line, 1)
		identity := v.Fingerprint + ":" + v.File
		seen[identity]++
		fingerprints := map[string]string{"remit/v1": fmt.Sprintf("%s:%d", identity, seen[identity])}
		if hashes[v.File] == nil {
			if content := read(v.File); content != nil {
				hashes[v.File] = lineHashes(content)
			}
		}
		if line := at.Physical.Region.StartLine; line <= len(hashes[v.File]) {
			fingerprints["primaryLocationLineHash"] = hashes[v.File][line-1]
		}
		run.Results = append(run.Results, sarifResult{
			RuleID: v.Check, sarifNotice: sarifNotice{level(v.Severity), sarifText{v.Message}}, Locations: []sarifLocation{at},
			Fingerprints: fingerprints,
		})
	}
	invocation := sarifInvocation{Successful: true, Notifications: []sarifNotice{}}
	for _, s := range r.Skipped {
		invocation.Successful = invocation.Successful && s.Severity != contract.Error
		invocation.Notifications = append(invocation.Notifications, sarifNotice{level(s.Severity), sarifText{s.String()}})
	}
	for _, warning := range r.Warnings {
		invocation.Notifications = append(invocation.Notifications, sarifNotice{"warning", sarifText{warning}})
	}
	run.Invocations = []sarifInvocation{invocation}

	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func level(s contract.Severity) string {
	if s == contract.Info {
		return "note"
	}
	return string(s)
}
