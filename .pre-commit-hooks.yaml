- id: sweepgate
  name: sweepgate check
  description: Review the branch's matrix and changelog, as this commit would leave them.
  entry: sweepgate check --staged --quiet
  language: golang
  # Without this, pre-commit uses any Go on the PATH, however old.
  language_version: 1.26.0
  # A deleted file matters too, and pre-commit would not list it.
  always_run: true
  pass_filenames: false
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
