#!/usr/bin/env bash
# Puts the audit's summary in a comment, or updates the one that an earlier run made.
# The audit decides whether the job passes, so a failure here is only a warning.
set -uo pipefail

marker='<!-- remit audit -->'
issues=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues

api() {
  curl --silent --show-error --fail --max-time 60 --header "Authorization: Bearer $AUDIT_TOKEN" \
    --header 'Accept: application/vnd.github+json' --header 'Content-Type: application/json' "$@"
}

comment() {
  local me page comments id='' method=POST url=$issues/$AUDIT_PULL_REQUEST/comments
  # A workflow's or an app's token has no user, and comments as a bot.
  me=$(api "$GITHUB_API_URL/user" 2>/dev/null | jq -r .login) || me=''
  for ((page = 1; ; page++)); do
    comments=$(api "$url?per_page=100&page=$page") || return
    id=$(jq -r --arg marker "$marker" --arg me "$me" '
      map(select(if $me == "" then .user.type == "Bot" else .user.login == $me end)
        | select(.body | startswith($marker)))[0].id // empty' <<<"$comments") || return
    if [ -n "$id" ]; then
      method=PATCH url=$issues/comments/$id
      break
    fi
    [ "$(jq length <<<"$comments")" = 100 ] || break
  done
  # GitHub takes 65,536 characters. A line that is cut short could end outside its code span.
  jq --raw-input --slurp --arg marker "$marker" '
    if length > 60000 then (.[:60000] | split("\n")[:-1] | join("\n")) + "\n\nThe summary of the job has the rest." else . end
    | {body: ($marker + "\n" + .)}' "$AUDIT_REPORT/summary.md" |
    api --request "$method" --data-binary @- --output /dev/null "$url"
}

comment || echo "::warning::remit could not comment. That needs the permission pull-requests: write, which a fork's token lacks."
