sweep:
  workflow: sweep.yml
  links:
    Results: https://results.example/?run={run_id}
