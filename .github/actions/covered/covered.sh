#!/usr/bin/env bash
# Reads sweepgate's verdict from its check on the head. Whatever goes wrong, the
# answer is false and the exit code 0: a repeated sweep is better than a missing one.
set -o pipefail

# answer REASON [RUN]
answer() {
  echo "$1"
  if [ -n "$2" ]; then covered=true; else covered=false; fi
  printf 'covered=%s\nrun-id=%s\n' "$covered" "$2" >>"$GITHUB_OUTPUT"
  exit 0
}

command -v curl >/dev/null && command -v jq >/dev/null || answer "::warning::The runner lacks curl or jq. Install both."
[[ $APP =~ ^[a-z0-9_-]+$ ]] || answer "::warning::Set the input 'app' to the App's slug, as in github.com/apps/SLUG."
[[ $WAIT =~ ^[0-9]{1,4}$ ]] || answer "::warning::Set the input 'wait' to a whole number of seconds, up to 9999."
head=$(jq -r .pull_request.head.sha "$GITHUB_EVENT_PATH")
[[ $head =~ ^[0-9a-f]{40,64}$ ]] || answer "The event is not a pull request's."

checks=$(mktemp) || answer "::warning::There is no room for a temporary file."
trap 'rm -f "$checks"' EXIT
deadline=$((SECONDS + 10#$WAIT))
pause=1
while :; do
  status=$(curl --silent --show-error --max-time 10 --output "$checks" --write-out '%{http_code}' --header @- \
    "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/commits/$head/check-runs?check_name=sweepgate%20%2F%20sweep&filter=all&per_page=100" \
    <<<"Authorization: Bearer $TOKEN") || status=failed
  case $status in
  401 | 403 | 404) answer "::warning::GitHub answered $status. Give the job the permission 'checks: read'." ;;
  200)
    run=$(jq --arg app "$APP" --slurpfile event "$GITHUB_EVENT_PATH" --from-file "$(dirname "$0")/coverage.jq" "$checks" 2>/dev/null) || run=
    # A run that is started again is meant to measure again.
    [[ $run == 0 || $run == "$GITHUB_RUN_ID" ]] && answer "No other green sweep covers $head."
    [[ $run =~ ^[1-9][0-9]*$ ]] && answer "Run $run covers $head." "$run"
    ;;
  esac
  left=$((deadline - SECONDS))
  ((left > 0)) || answer "::notice::No verdict on $head came from the App $APP in time (last answer: $status)."
  sleep $((pause < left ? pause : left))
  pause=$((pause < 8 ? pause * 2 : 8))
done
