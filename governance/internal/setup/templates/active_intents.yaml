# yaml-language-server: $schema=schemas/intents.schema.json
# What agents may work on. An edit here counts from their next call on.
# Add an intent with `remit intent add`, or by hand:
#
#   - id: INT-rotate-tokens
#     name: Rotate refresh tokens
#     owned_scope: ["src/auth/**", "!src/auth/keys/**"]
#     constraints: [Stay compatible with Basic Auth]
#     acceptance_criteria:
#       - {text: Auth tests pass, run: npm test -- auth}   # a machine decides
#       - The login page reads well                         # a person decides
version: 1
active_intents: []
