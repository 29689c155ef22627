# From a commit's check runs: the run that covers it, or 0. There is no output unless the
# newest check of the App's for this pull request was judged under the event's labels.
$event[0].pull_request as $pull
| [$pull.labels[].name | ascii_downcase] as $labels
| select(.total_count == (.check_runs | length))
| .check_runs
| map(select(
    .name == "sweepgate / sweep"
    and .app.slug == $app
    and (.external_id // "" | startswith("\($pull.number):"))
  ))
| max_by(.id).output.summary // ""
| capture("(\\A|\\n)<!-- sweepgate:coverage (?<json>[^\\n]*) -->\\s*\\z").json
| fromjson
| select(.with - $labels == [] and .without - $labels == .without)
| .run
| numbers
