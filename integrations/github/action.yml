name: remit audit
description: Check that an agent's changes have receipts, run the checks again, and report on the pull request.

inputs:
  base:
    description: The branch to compare with.
    default: ${{ github.base_ref || github.event.merge_group.base_ref || github.event.repository.default_branch }}
  require-receipt:
    description: Fail on an agent's change that no receipt covers.
    default: "true"
  verify:
    description: Run the checks again, under the base's config and contracts.
    default: "true"
  require-trace:
    description: Fail on any change that has no record, a person's too.
    default: "false"
  accept-weakened:
    description: List weakened tests instead of failing on them.
    default: "false"
  comment:
    description: Keep the summary in a comment on the pull request.
    default: "true"
  token:
    description: The token for the comment. It needs write access to pull requests.
    default: ${{ github.token }}

outputs:
  report-dir:
    description: The folder that holds audit.json and summary.md.
    value: ${{ steps.audit.outputs.report-dir }}

runs:
  using: composite
  steps:
    # This step runs the branch's code, so it does not get the token.
    - id: audit
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/audit.sh"
      env:
        AUDIT_BASE: ${{ inputs.base }}
        AUDIT_REQUIRE_RECEIPT: ${{ inputs.require-receipt }}
        AUDIT_VERIFY: ${{ inputs.verify }}
        AUDIT_REQUIRE_TRACE: ${{ inputs.require-trace }}
        AUDIT_ACCEPT_WEAKENED: ${{ inputs.accept-weakened }}
    - if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request.number }}
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/comment.sh"
      env:
        AUDIT_REPORT: ${{ steps.audit.outputs.report-dir }}
        AUDIT_PULL_REQUEST: ${{ github.event.pull_request.number }}
        AUDIT_TOKEN: ${{ inputs.token }}
