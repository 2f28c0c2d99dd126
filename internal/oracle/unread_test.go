package oracle

import "testing"

func TestFilesThatAreNotReadAreCounted(t *testing.T) {
	r := newRepo(t, `checks:
  - {id: pure, type: imports, applies_to: {paths: src, exclude_paths: src/old}, config: {forbid: y}}
  - {id: layers, type: layers, config: {layers: [{name: top, paths: app}, {name: base, paths: src/a.ts}]}}
  - {id: text, type: regex, config: {pattern: TODO}}
-- src/a.ts --
-- src/A.kt --
-- src/B.kt --
-- src/old/C.kt --
-- src/run.sh --
-- src/build.gradle.kts --
-- app/main.ts --
-- app/c.rb --
-- docs/d.rb --
`)
	res := r.check(Request{})
	holds(t, res.Warnings, "Not checked by layers, pure: 2 kotlin files, 1 ruby file, such as app/c.rb.")
	holds(t, res.Summary, "3 files not read")
	holds(t, r.check(Request{Paths: []string{"src/A.kt"}}).Warnings, "Not checked by pure: 1 kotlin file,")
	if res := r.check(Request{Paths: []string{"src/a.ts", "docs"}}); len(res.Warnings) > 0 {
		t.Errorf("files that were not asked about are named: %v", res.Warnings)
	}
}

func TestRulesOnScriptsHoldForComponents(t *testing.T) {
	r := newRepo(t, `checks:
  - {id: pure, type: imports, applies_to: {paths: ui, languages: [typescript]}, config: {forbid: db}}
  - {id: cycles, type: cycles, applies_to: {languages: [typescript]}}
  - {id: names, type: naming, applies_to: {languages: [typescript]}, config: {symbol_type: file, pattern: '^[a-z]'}}
  - {id: query, type: query, config: {query: '(debugger_statement) @d'}}
-- ui/A.vue --
<template><p /></template>
<script setup>
import "../db/b"
import "$lib/c"
debugger
</script>
-- db/b.ts --
import "../ui/A.vue"
-- ui/nuxt.config.ts --
`)
	res := r.check(Request{})
	r.want(res, "ui/A.vue:3 pure", "db/b.ts:1 cycles", "ui/A.vue:5 query")
	holds(t, res.Warnings, "ui/A.vue:4: remit cannot find what $lib stands for")
	holds(t, res.Warnings, "Nuxt (ui/nuxt.config.ts) imports components and composables by itself")
}

func TestRustAndJavaAreNamedInTheirOwnWays(t *testing.T) {
	r := newRepo(t, `checks:
  - {id: pure, type: imports, config: {forbid: ["std::fs", "crate::db", java.sql], ignore_type_only: true}}
  - {id: calls, type: calls, config: {forbid: ["*.unwrap", "panic!", "System.exit"]}}
-- src/lib.rs --
mod db;
use std::{fmt, fs::File};
fn f() { db::open().unwrap(); }
#[cfg(test)]
mod tests { use std::fs; }
-- src/db.rs --
pub fn open() { panic!() }
-- A.java --
import java.sql.*;
class A { void f() { System.exit(1); } }
`)
	r.want(r.check(Request{}), "A.java:1 pure", "A.java:2 calls", "src/db.rs:1 calls", "src/lib.rs:2 pure", "src/lib.rs:3 calls", "src/lib.rs:3 pure")
}
