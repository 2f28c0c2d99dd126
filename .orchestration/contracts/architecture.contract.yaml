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
    description: Imports point one way, from the top of this list down. A test checks that it names every package.
    type: layers
    config:
      layers:
        - name: programs and test support
          paths:
            [cmd/remit, cmd/remit-chat, bench, bench/replay, e2e,
             internal/cmd/cover, internal/cmd/demo, internal/cmd/dist, internal/testing/agenttest,
             internal/testing/apitest, internal/testing/blametest, internal/testing/gittest, internal/testing/remittest,
             internal/testing/thirdparty]
        - {name: server and chat bridge, paths: [server, internal/chat]}
        - name: doors
          paths:
            [tools, resources, prompts, internal/hook, internal/dashboard, internal/task/supervise, internal/task/delegate]
        - {name: conversations, paths: [internal/conversation]}
        - {name: governance, paths: [governance]}
        - name: what doors ask for
          paths:
            [governance/internal/command, governance/internal/files, governance/internal/guidance, governance/internal/report]
        - {name: enforcement, paths: [governance/internal/enforce]}
        - {name: completion, paths: [governance/internal/completion]}
        - name: contracts and violations
          paths:
            [governance/internal/contracts, governance/internal/violation, governance/internal/guidance/lessons,
             governance/internal/guidance/briefing, governance/internal/guidance/monitor]
        - {name: approval, paths: [governance/internal/approval]}
        - {name: intents, paths: [governance/internal/intents, governance/internal/setup, governance/internal/jobs]}
        - {name: change, paths: [governance/internal/change]}
        - {name: gate, paths: [governance/internal/gate]}
        - {name: tasks, paths: [internal/task, internal/task/agent]}
        - {name: provenance, paths: [internal/provenance/audit, internal/provenance/blame, internal/proof/receipt]}
        - {name: ledger, paths: [trace, internal/provenance/fingerprint]}
        - {name: oracle, paths: [internal/oracle, internal/oracle/diagram, internal/oracle/discover, internal/oracle/report]}
        - name: proof
          paths:
            [internal/proof/changedcode, internal/proof/coverage, internal/proof/evidence, internal/proof/instrument,
             internal/proof/testcode, internal/proof/testrun, internal/proof/weakening]
        - name: source
          paths:
            [internal/source, internal/source/csharp, internal/source/golang, internal/source/java, internal/source/lang,
             internal/source/lex, internal/source/parsed, internal/source/python, internal/source/rust, internal/source/syntax,
             internal/source/typescript]
        - name: transactions
          paths:
            [internal/command/transact, internal/command/sandbox, internal/git/history, internal/git/snapshot,
             internal/git/worktree]
        - {name: integrations, paths: [schemas, internal/clients, internal/linters, internal/notify, internal/telemetry]}
        - name: what people write
          paths:
            [internal/spec/config, internal/spec/contract, internal/spec/intent, internal/spec/lesson, internal/spec/plan,
             internal/spec/workflow, internal/spec/yamlfile]
        - name: workspace
          paths:
            [internal/workspace, internal/workspace/atomicfile, internal/workspace/busy,
             internal/workspace/folder, internal/workspace/journal,
             internal/workspace/state]
        - name: git and processes
          paths:
            [internal/git, internal/command/shell, internal/command/detach, internal/command/loginshell,
             internal/command/sibling]
        - name: basics
          paths:
            [internal/text/lazy, internal/text/mask, internal/text/plainjson, internal/text/prefilter, internal/text/term,
             internal/text/textdiff, internal/text/words, internal/text/winpath, internal/fault, internal/version]

  - id: gate-is-pure
    description: The gate reads no file and starts no program, so a verdict depends only on its arguments.
    type: imports
    applies_to: {paths: [governance/internal/gate]}
    config: {forbid: [os, io/fs, net, syscall, time, internal/git, internal/workspace/state]}
    fix_hint: Have package enforce load the value, and put it in gate.Gate.

  - id: one-way-to-git
    description: internal/git builds every git command and its environment.
    type: regex
    applies_to: {exclude_paths: [internal/git, internal/testing]}
    config: {pattern: 'exec\.Command(Context)?\((\w+(\.\w+\(\))?, )?"git"'}
    fix_hint: Use git.Runner.

  - id: mcp-stays-at-the-edge
    description: The CLI, the hooks and the dashboard call the same functions as the tools, so those know nothing of MCP.
    type: imports
    applies_to: {paths: [governance, trace, internal/spec, internal/oracle, internal/source]}
    config: {forbid: [github.com/modelcontextprotocol, server, tools, resources, prompts], transitive: true}
    fix_hint: Return a plain value, and let the tool render it.

  - id: oracle-stands-alone
    description: The oracle judges code, whoever asks and under whatever intent.
    type: imports
    applies_to: {paths: [internal/spec/contract, internal/oracle, internal/source]}
    config: {forbid: [governance, trace, internal/spec/intent, internal/command/sandbox], transitive: true}
    fix_hint: Have the caller pass in a value or a function.

  - id: one-tree-sitter
    description: The tree-sitter binding is old, so one small package stands between it and the rest.
    type: imports
    applies_to: {exclude_paths: [internal/source/syntax]}
    config: {forbid: [github.com/smacker/go-tree-sitter]}
    fix_hint: Use internal/source/syntax.

  - id: chat-stays-apart
    description: The chat libraries would slow the start of every hook call, and one of them is under the GPL.
    type: imports
    applies_to: {exclude_paths: [cmd/remit-chat, internal/chat]}
    config: {forbid: [internal/chat, go.mau.fi, github.com/go-telegram]}
    fix_hint: Keep the code in internal/chat, which only remit-chat links.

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
    fix_hint: Use lazy.Regexp.
