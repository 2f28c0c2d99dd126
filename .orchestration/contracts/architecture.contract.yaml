# yaml-language-server: $schema=../../schemas/contract.schema.json
schema_version: "1.0"
contract:
  name: architecture
  type: architecture
  applies_to:
    languages: [go]
    exclude_paths: ["**/*_test.go", "**/testdata/**"]

checks:
  - id: layers
    description: Imports point one way, from the command line down to the ledger.
    type: layers
    config:
      layers:
        - {name: command line, paths: [cmd]}
        - {name: server, paths: [server]}
        - {name: MCP surface, paths: [tools, resources, prompts]}
        - {name: governance, paths: [governance]}
        - {name: ledger, paths: [trace]}

  - id: mcp-stays-at-the-edge
    description: The CLI, the hooks and the dashboard call the same functions as the tools, so those know nothing of MCP.
    type: imports
    applies_to: {paths: [governance, trace, internal/spec/contract, internal/oracle, internal/oracle/discover, internal/source]}
    config: {forbid: [github.com/modelcontextprotocol, server, tools, resources, prompts], transitive: true}
    fix_hint: Return a plain value, and let the tool render it.

  - id: oracle-stands-alone
    description: The oracle judges code, whoever asks and under whatever intent.
    type: imports
    applies_to: {paths: [internal/spec/contract, internal/oracle, internal/oracle/discover, internal/oracle/report, internal/source, internal/source/syntax]}
    config: {forbid: [governance, trace, internal/spec/intent, internal/command/sandbox], transitive: true}
    fix_hint: Have the caller pass in a value or a function.

  - id: one-tree-sitter
    description: The tree-sitter binding is old, so one small package stands between it and the rest.
    type: imports
    applies_to: {exclude_paths: [internal/source/syntax]}
    config: {forbid: [github.com/smacker/go-tree-sitter]}
    fix_hint: Use internal/source/syntax.

  - id: packages-have-a-job
    description: A package is named for what it does.
    type: file_exists
    config: {forbidden_files: ["**/{util,utils,common,types}/*.go"]}
    fix_hint: Move the code beside its one user, or name the package for its job.

  - id: nothing-costly-at-start
    name: A regular expression compiled at package level
    description: The binary starts once for each hook call.
    type: regex
    config: {pattern: '^var (\w+|\(\n(\t.*\n|\n)*?\t\w+) += regexp\.MustCompile\(', code_only: true}
    fix_hint: Wrap it in sync.OnceValue.
