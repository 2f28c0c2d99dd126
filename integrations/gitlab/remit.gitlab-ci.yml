# Audits a merge request. docs/audit.md says how to include this file.
remit-audit:
  stage: test
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    REMIT_AUDIT_FLAGS: --require-receipt --verify
  script:
    - |
      # The report is written outside the checkout, which must hold only the commit while the checks run.
      rm -rf remit-report
      scratch=$(mktemp -d)
      if ! remit=$(command -v remit); then
        git clone --quiet --depth 1 ${REMIT_REF:+--branch "$REMIT_REF"} "${REMIT_SOURCE:?put remit on the PATH, or set this to its repository}" "$scratch/source"
        remit=$scratch/remit
        CGO_ENABLED=1 GOTOOLCHAIN=auto go build -C "$scratch/source" -trimpath -o "$remit" ./cmd/remit
      fi
      # In a fork's pipeline, origin is the fork, whose branches set no rules.
      from=origin
      [ "$CI_PROJECT_ID" = "$CI_MERGE_REQUEST_PROJECT_ID" ] || from=$CI_MERGE_REQUEST_PROJECT_URL.git
      base=refs/remotes/target/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME
      git fetch --quiet --no-tags "$from" "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:$base"
      status=0
      # shellcheck disable=SC2086 # The flags are separate words.
      env -u REMIT_GITLAB_TOKEN "$remit" audit --report-dir "$scratch/report" $REMIT_AUDIT_FLAGS "$base" || status=$?
      [ ! -d "$scratch/report" ] || mv "$scratch/report" remit-report
      exit "$status"
  # GitLab runs this whether or not the audit passed, and ignores its result.
  after_script:
    - |
      if [ -z "${REMIT_GITLAB_TOKEN:-}" ]; then
        echo "There is no note, because REMIT_GITLAB_TOKEN is not set."
        exit 0
      fi
      if [ ! -f remit-report/summary.md ]; then
        mkdir -p remit-report
        printf '## remit audit could not run\n\nSee the log of the job.\n' >remit-report/summary.md
      fi
      api() {
        curl --silent --show-error --fail --max-time 60 --header "PRIVATE-TOKEN: $REMIT_GITLAB_TOKEN" --header 'Content-Type: application/json' "$@"
      }
      marker='<!-- remit audit -->'
      url=$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes
      me=$(api "$CI_API_V4_URL/user")
      method=POST page=1
      while :; do
        notes=$(api "$url?per_page=100&page=$page")
        id=$(printf '%s' "$notes" | jq -r --arg marker "$marker" --argjson me "$me" \
          'map(select(.author.id == $me.id and (.body | startswith($marker))))[0].id // empty')
        if [ -n "$id" ]; then
          method=PUT url=$url/$id
          break
        fi
        [ "$(printf '%s' "$notes" | jq length)" = 100 ] || break
        page=$((page + 1))
      done
      jq --raw-input --slurp --arg marker "$marker" '{body: ($marker + "\n" + .)}' remit-report/summary.md |
        api --request "$method" --data-binary @- --output /dev/null "$url"
  artifacts:
    when: always
    paths: [remit-report/]
    reports:
      codequality: remit-report/code-quality.json
