version: 1
description: Reproduce a bug with a test before fixing it.
phases:
  - name: reproduce
    guide: Show the bug with a test that compiles and fails. Leave the code as it is.
    write: [tests, dependencies]
    checks: [test_fails]
  - name: fix
    guide: Fix the cause, so that every test passes. The tests are frozen.
    write: [code]
    checks: [build, test]
  - name: verify
    guide: Run the final checks, and fix what they find. You may add tests for related cases.
    write: [code, tests]
    checks: [build, test, lint, contracts, criteria]
