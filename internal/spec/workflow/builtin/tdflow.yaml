version: 1
description: Write a failing test, make it pass, tidy up, verify.
phases:
  - name: red
    guide: >-
      Write a test for the behaviour that is missing. It must compile and fail.
      If it needs a function or type that does not exist yet, add a stub: a
      declaration whose body is empty, returns a zero value, or throws.
    write: [tests, stubs, dependencies]
    checks: [new_test_fails]
  - name: green
    guide: Make the tests pass with the simplest code that will do. The tests are frozen.
    write: [code]
    checks: [build, test]
  - name: refactor
    guide: Tidy the code and the tests without changing behaviour. You may add tests.
    write: [code, tests]
    checks: [build, test]
  - name: verify
    guide: Change nothing. Run the final checks.
    checks: [build, test, lint, contracts, criteria]
    on_fail: refactor
