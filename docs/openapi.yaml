openapi: 3.0.3
info:
  title: sweepgate
  version: "1"
  description: Every route needs the server's `SWEEPGATE_API_TOKEN` as a bearer token. Without that variable, the API is off. Lists are never null. Later releases may add fields and enum values.
  license: { name: Apache-2.0 }
security:
  - token: []
paths:
  /api/v1/repos/{owner}/{repo}/pulls:
    get:
      operationId: listPulls
      summary: The open pull requests, newest first
      parameters:
        - { name: owner, in: path, required: true, schema: { type: string } }
        - { name: repo, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: Their statuses
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Pulls" }
        "401": { $ref: "#/components/responses/Refusal" }
        "404": { $ref: "#/components/responses/Refusal" }
        "503": { $ref: "#/components/responses/Refusal" }
  /api/v1/repos/{owner}/{repo}/merges:
    get:
      operationId: listMerges
      summary: The pull requests with an order to merge, by branch, in the order that they will merge in
      parameters:
        - { name: owner, in: path, required: true, schema: { type: string } }
        - { name: repo, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: Their statuses
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Pulls" }
        "401": { $ref: "#/components/responses/Refusal" }
        "404": { $ref: "#/components/responses/Refusal" }
        "503": { $ref: "#/components/responses/Refusal" }
  /api/v1/repos/{owner}/{repo}/usage:
    get:
      operationId: getUsage
      summary: The GPU-hours that were spent and saved
      parameters:
        - { name: owner, in: path, required: true, schema: { type: string } }
        - { name: repo, in: path, required: true, schema: { type: string } }
        - { name: days, in: query, schema: { type: integer, minimum: 1, maximum: 365, default: 7 }, description: How far the period goes back from now }
      responses:
        "200":
          description: The ledger
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Usage" }
        "400": { $ref: "#/components/responses/Refusal" }
        "401": { $ref: "#/components/responses/Refusal" }
        "404": { $ref: "#/components/responses/Refusal" }
        "503": { $ref: "#/components/responses/Refusal" }
  /api/v1/repos/{owner}/{repo}/runners:
    get:
      operationId: listRunners
      summary: What is held and queued now, and the machines that keep failing
      parameters:
        - { name: owner, in: path, required: true, schema: { type: string } }
        - { name: repo, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: The runners
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Runners" }
        "401": { $ref: "#/components/responses/Refusal" }
        "404": { $ref: "#/components/responses/Refusal" }
        "503": { $ref: "#/components/responses/Refusal" }
  /api/v1/repos/{owner}/{repo}/pulls/{number}:
    get:
      operationId: getPull
      summary: The head, its review, the sweeps and the sign-off
      parameters:
        - { name: owner, in: path, required: true, schema: { type: string } }
        - { name: repo, in: path, required: true, schema: { type: string } }
        - { name: number, in: path, required: true, schema: { type: integer } }
      responses:
        "200":
          description: The pull request
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Pull" }
        "401": { $ref: "#/components/responses/Refusal" }
        "404": { $ref: "#/components/responses/Refusal" }
        "503": { $ref: "#/components/responses/Refusal" }
components:
  securitySchemes:
    token: { type: http, scheme: bearer, description: The server's SWEEPGATE_API_TOKEN }
  responses:
    Refusal:
      description: A wrong parameter (400), a wrong token (401), an unknown repository or pull request (404), or a database that does not answer (503)
      content:
        application/json:
          schema:
            type: object
            required: [message]
            properties:
              message: { type: string }
  schemas:
    Texts: { type: array, items: { type: string } }
    Usage:
      type: object
      description: All figures are GPU-hours. A job counts for its time within the period, and a running job up to now.
      required: [since, spent, failed_or_cancelled, estimated, saved, uncounted_runs, by_author, by_pull, by_runner, by_day]
      properties:
        since: { type: string, format: date-time }
        spent: { type: number }
        failed_or_cancelled: { type: number, description: The part of `spent` that went to jobs that did not pass }
        estimated: { type: number, description: The part of `spent` that is from runs without a plan }
        saved: { type: number, description: "What the kept points took, once for each push or label that sent a run" }
        uncounted_runs: { type: integer, description: "Runs that are not in `spent`, because their GPUs are not known" }
        by_author: { $ref: "#/components/schemas/UsageRows" }
        by_pull: { $ref: "#/components/schemas/UsageRows" }
        by_runner: { $ref: "#/components/schemas/UsageRows" }
        by_day: { $ref: "#/components/schemas/UsageRows" }
    UsageRows:
      type: array
      description: The most spent first. Days are all listed, oldest first.
      items:
        type: object
        required: [name, spent, failed_or_cancelled, estimated, saved]
        properties:
          name: { type: string, description: "A login (empty if it was not recorded), OWNER/NAME#NUMBER, a runner label, or a date in UTC" }
          spent: { type: number }
          failed_or_cancelled: { type: number }
          estimated: { type: number }
          saved: { type: number }
    Load:
      type: object
      required: [jobs, gpus]
      properties:
        jobs: { type: integer }
        gpus: { type: number, description: "Summed over the jobs. A job whose GPUs are not known adds 0." }
    Runners:
      type: object
      required: [runners, failing_machines]
      properties:
        runners:
          type: array
          description: The runner labels that a live sweep holds or waits for, by name
          items:
            type: object
            required: [name, held, queued, estimated, sweeps]
            properties:
              name: { type: string }
              held: { $ref: "#/components/schemas/Load" }
              queued: { $ref: "#/components/schemas/Load" }
              estimated: { type: boolean, description: Some of the GPUs are from runs without a plan }
              sweeps:
                type: array
                items:
                  type: object
                  required: [pull, run_url, held, queued, estimated, machines]
                  properties:
                    pull: { type: integer }
                    run_url: { type: string }
                    held: { $ref: "#/components/schemas/Load" }
                    queued: { $ref: "#/components/schemas/Load" }
                    estimated: { type: boolean }
                    machines:
                      type: array
                      description: One for each running job
                      items:
                        type: object
                        required: [name, job, url, gpus, since]
                        properties:
                          name: { type: string }
                          job: { type: string }
                          url: { type: string }
                          gpus: { type: number }
                          since: { type: string, format: date-time }
        failing_machines:
          type: array
          description: By the failures of the last seven days, the latest first
          items:
            type: object
            required: [name, failures, latest, pulls]
            properties:
              name: { type: string }
              failures: { type: integer }
              latest: { $ref: "#/components/schemas/Failure" }
              pulls: { type: array, items: { type: integer } }
    Pull:
      type: object
      required: [repository, number, head, open, pending, status, progress, review, waived, sweeps, reuse, sign_off, records]
      properties:
        repository: { type: string }
        number: { type: integer }
        head: { type: string, description: The newest head that sweepgate has heard of }
        open: { type: boolean }
        pending: { type: boolean, description: An event has not been worked on yet; ask again in a moment }
        status: { $ref: "#/components/schemas/Status" }
        progress: { $ref: "#/components/schemas/Progress" }
        review: { $ref: "#/components/schemas/Report" }
        waived:
          type: object
          description: By finding id, who waived it and why
          additionalProperties: { type: string }
        sweeps: { type: array, description: Oldest first, items: { $ref: "#/components/schemas/Sweep" } }
        reuse: { $ref: "#/components/schemas/Reuse" }
        results: { $ref: "#/components/schemas/Results" }
        sign_off: { $ref: "#/components/schemas/SignOff" }
        records: { type: array, description: Oldest first, items: { $ref: "#/components/schemas/Record" } }
    Pulls:
      type: object
      required: [pulls]
      properties:
        pulls: { type: array, items: { $ref: "#/components/schemas/Status" } }
    Status:
      type: object
      description: What the summary comment and the pages say. The texts are for people, and may change. Empty fields are left out.
      required: [number, head, title, author, next, checks]
      properties:
        number: { type: integer }
        head: { type: string, description: The commit that it is about }
        title: { type: string }
        author: { type: string }
        draft: { type: boolean }
        state: { type: string, enum: [success, warning, in_progress, action_required, cancelled, failure] }
        verdict: { type: string }
        next: { type: string, description: The one thing to do }
        who: { type: string, enum: [author, maintainer, code-owner, sweepgate, nobody], description: "`sweepgate` while a sweep, a check or a merge is in progress" }
        actor: { type: string, description: The people behind `who` }
        since: { type: string, format: date-time, description: When `who` last changed }
        stale: { type: string, description: Why the status may be out of date }
        checks:
          type: array
          items:
            type: object
            required: [topic, state, title]
            properties:
              topic: { type: string, description: "`Review`, `Sweep` or `Sign-off`" }
              state: { type: string }
              title: { type: string }
              why: { type: string, description: What keeps a sweep from starting }
        conflict: { type: string }
        earlier: { type: string, description: "The result of the last sweep, while the head has none" }
        failure_notes: { $ref: "#/components/schemas/Texts" }
        failures:
          type: array
          description: At most ten, starting with those that the change caused
          items:
            type: object
            required: [cause, job, url, machine, line]
            properties:
              cause: { type: string }
              job: { type: string }
              url: { type: string }
              machine: { type: string }
              line: { type: string }
        merge:
          type: object
          required: [branch, ordered_at, place, text]
          properties:
            branch: { type: string }
            ordered_at: { type: string, format: date-time }
            place: { type: integer, description: "Its place in the branch's line, from 1, or 0 while it is not in line" }
            text: { type: string }
            waits: { $ref: "#/components/schemas/Texts" }
    Progress:
      type: object
      description: How far the points of the status's head have come
      required: [points, jobs, counts, counts_jobs]
      properties:
        points: { $ref: "#/components/schemas/ProgressRows" }
        jobs: { $ref: "#/components/schemas/ProgressRows" }
        counts: { type: object, description: By state, additionalProperties: { type: integer } }
        counts_jobs: { type: boolean, description: "True for a live run that was not sent a plan. `jobs` then lists its jobs, and `counts` counts those." }
        started_at: { type: string, format: date-time, description: Left out unless a run is live }
        estimated_end: { type: string, format: date-time }
    ProgressRows:
      type: array
      items:
        type: object
        required: [name, state]
        properties:
          name: { type: string }
          state: { type: string, enum: [planned, in-progress, waiting, running, reading, passed, kept, waived, failed, missing, cancelled, unmeasured] }
          note: { type: string }
          mark: { type: integer, format: int64, description: "`#pMARK` opens the point on the pull request's page" }
          job: { type: string, description: The id of the planned job that is to measure it }
          machine: { type: string }
          url: { type: string }
          since: { type: string, format: date-time, description: When its job started }
    Report:
      type: object
      nullable: true
      description: As from `sweepgate check --format json`. Null while the head has no review.
      required: [version, base, head, findings, diff, plan, ignored, alignments, relevant, unread, partial, base_points, head_points, changelog]
      properties:
        version: { type: integer }
        base: { type: string, description: The merge base }
        head: { type: string, description: "For a working tree, the commit that it is based on" }
        findings: { type: array, description: Errors first, items: { $ref: "#/components/schemas/Finding" } }
        ignored: { type: array, description: The findings that a `sweepgate:ignore` comment silences, items: { $ref: "#/components/schemas/Finding" } }
        diff:
          type: object
          required: [added, removed, changed, touched]
          properties:
            added: { $ref: "#/components/schemas/Points" }
            removed: { $ref: "#/components/schemas/Points" }
            changed: { $ref: "#/components/schemas/Points" }
            touched: { $ref: "#/components/schemas/Points" }
        plan:
          type: object
          required: [jobs, points, evals]
          properties:
            jobs: { type: integer }
            points: { $ref: "#/components/schemas/Points" }
            evals: { $ref: "#/components/schemas/Texts" }
            workloads: { type: array, items: { type: object } }
        workloads: { type: object, description: What happens to the workloads. Left out where there are none. }
        alignments: { type: array, items: { type: object } }
        relevant: { type: boolean, description: False if the change touches nothing that sweepgate reads }
        unread: { type: array, description: The files that do not parse in the base or the head, items: { type: string } }
        partial: { type: boolean, description: True if one of the head's files does not parse }
        base_points: { type: integer, description: The size of the base's matrix }
        head_points: { type: integer, description: The size of the head's matrix }
        conflicts:
          type: array
          description: The files that conflict with the target branch. Left out when there are none.
          items: { type: string }
        conflicts_unsure: { type: boolean, description: True when it is only known that one of those files conflicts }
        changelog:
          type: object
          required: [path, appended, new_entries, append_only]
          properties:
            path: { type: string }
            appended: { type: boolean, description: The old entries are intact }
            new_entries: { type: integer }
            append_only: { type: boolean, description: A new entry has this option }
    Finding:
      type: object
      required: [id, rule, severity, path, line, message, source]
      properties:
        id: { type: string, description: It stays the same when the line moves }
        rule: { type: string }
        severity: { type: string, enum: [error, warning, notice] }
        path: { type: string }
        line: { type: integer }
        message: { type: string }
        source: { type: string, description: The line's text }
        suggestion: { type: string, description: A replacement for the line }
    Points:
      type: array
      items:
        type: object
        required: [config, scenario, conc, gpus, settings, path, line]
        properties:
          config: { type: string }
          scenario: { type: string }
          isl: { type: integer }
          osl: { type: integer }
          conc: { type: integer }
          gpus: { type: integer }
          settings: { type: object }
          path: { type: string }
          line: { type: integer }
          differences:
            type: array
            description: For a changed point
            items:
              type: object
              required: [setting, base, head]
              properties:
                setting: { type: string }
                base: { nullable: true }
                head: { nullable: true }
    Sweep:
      type: object
      required: [token, label, actor, mode, modifiers, workflow, followed, labels_known, commit, covers_head, state, run_id, run_url, created_at, planned_jobs, attempts]
      properties:
        token: { type: string }
        label: { type: string }
        actor: { type: string }
        mode:
          type: object
          required: [trim, canary, fail_fast]
          properties:
            trim: { type: boolean }
            canary: { type: boolean }
            fail_fast: { type: boolean }
        modifiers: { $ref: "#/components/schemas/Texts" }
        workflow: { type: string }
        followed: { type: boolean, description: The repository's own workflow started it }
        labels_known: { type: boolean, description: "False when label, mode and modifiers may not be those that it ran under" }
        commit: { type: string }
        covers_head: { type: boolean, description: No push since has changed what it measures }
        state:
          type: string
          enum: [running, passed, failed, cancelled, empty, refused, lost]
          description: "running and failed take its results into account; empty: its benchmark jobs did not run; refused: the CI system did not start it; lost: its run cannot be found"
        run_id: { type: integer, format: int64, description: "0 until the run is known; on Buildkite, the build's number" }
        run_url: { type: string }
        created_at: { type: string, format: date-time }
        planned_jobs: { type: integer }
        attempts: { type: array, items: { $ref: "#/components/schemas/Attempt" } }
    Attempt:
      type: object
      description: Counts are of benchmark jobs, with evals and without skipped ones
      required: [number, conclusion, jobs, done, passed, canaries_passed, evals, evals_passed, unfinished, failures]
      properties:
        number: { type: integer }
        conclusion: { type: string, description: "GitHub's, or empty while it runs" }
        jobs: { type: integer }
        done: { type: integer }
        passed: { type: integer }
        cancelled: { type: integer, description: Left out when 0 }
        canaries_passed: { type: integer }
        evals: { type: integer }
        evals_passed: { type: integer }
        unfinished: { type: integer, description: Jobs of any kind that failed or were cancelled }
        failures:
          type: array
          description: The earliest first
          items: { $ref: "#/components/schemas/Failure" }
    Failure:
      type: object
      required: [job_id, name, url, runner, cause, line, log_read]
      properties:
        job_id: { type: integer, format: int64 }
        name: { type: string }
        url: { type: string }
        runner: { type: string }
        cause: { type: string, enum: [infrastructure, broken-runner, workload, unknown] }
        line: { type: string, description: The log line that decided the cause }
        log_read: { type: boolean }
        ended_at: { type: string, format: date-time, description: Missing where it was not recorded }
        other_pulls: { type: array, items: { type: integer }, description: The other pull requests that its machine has failed lately }
    Reuse:
      type: object
      nullable: true
      description: The last reuse command by someone with write access
      required: [actor, comment_url, run_id, run_url, problem]
      properties:
        actor: { type: string }
        comment_url: { type: string }
        run_id: { type: integer, format: int64 }
        run_url: { type: string }
        problem: { type: string, description: Empty when the run is usable }
        misleading: { type: boolean, description: "The merge workflow would publish the wrong numbers, or refuse the run" }
    Results:
      type: object
      nullable: true
      description: The results of the head's sweep, as from `sweepgate results --format json`. Null if none were read.
      required: [version, planned, measured, missing, ambiguous, unexpected, curves, evals, problems, notes]
      properties:
        version: { type: integer }
        planned: { type: integer, description: "Points in the plan, with the evals that were sent as jobs" }
        measured: { type: integer, description: Planned points that have a good row }
        missing: { type: array, items: { type: object } }
        ambiguous: { type: array, items: { type: object } }
        unexpected: { type: array, items: { type: object } }
        curves: { type: array, description: "Each has a `verdict`: slower, faster, same or no-baseline", items: { type: object } }
        evals: { type: array, items: { type: object } }
        missing_evals: { type: integer, description: "How many of `eval_jobs` left no row, at least. Absent if none." }
        eval_jobs: { type: integer, description: "The eval jobs that passed. Present only with `missing_evals`." }
        problems: { $ref: "#/components/schemas/Texts" }
        notes: { $ref: "#/components/schemas/Texts" }
    Verdict: { type: string, enum: [unsigned, waiting, passed, rejected, stale, unverified] }
    SignOff:
      type: object
      nullable: true
      description: Null where sign-offs are not verified, and while the head has no verdict
      required: [head, verdict, signatures]
      properties:
        head: { type: string }
        verdict: { $ref: "#/components/schemas/Verdict" }
        signatures:
          type: array
          description: Each signer's newest sign-off. The first decides the verdict.
          items: { $ref: "#/components/schemas/Signature" }
    Signature:
      type: object
      required: [id, signer, url, at, commit, verdict, problem, changes, lines, attested, details]
      properties:
        id: { type: string }
        signer: { type: string }
        url: { type: string }
        at: { type: string, format: date-time }
        commit: { type: string, description: Empty when it is not known }
        verdict: { $ref: "#/components/schemas/Verdict" }
        problem: { type: string, description: "Why it is not valid for the head, or empty" }
        changes: { type: array, description: What made it stale, items: { type: string } }
        attested: { type: array, description: The ticked items that need judgement, items: { type: string } }
        details: { type: array, description: "Its detail section, as the signer wrote it", items: { type: string } }
        lines:
          type: array
          items:
            type: object
            required: [id, status, text, evidence]
            properties:
              id: { type: string, enum: [owners, checklist, sweep, review, recipe, reuse] }
              status: { type: string, enum: [passed, warning, not-applicable, waiting, unverified, failed] }
              text: { type: string }
              evidence:
                type: array
                items:
                  type: object
                  required: [text, url]
                  properties:
                    text: { type: string }
                    url: { type: string }
    Record:
      type: object
      required: [at, action, actor, reason, commit]
      properties:
        at: { type: string, format: date-time }
        action: { type: string, enum: [dispatch, wait, cancel, rerun, waive, keep, sync, merge] }
        actor: { type: string, description: Empty for sweepgate itself }
        reason: { type: string }
        commit: { type: string }
        sweep: { type: string, description: Its token }
