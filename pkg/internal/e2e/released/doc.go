// Package released holds each build to what earlier releases stored and posted.
// It has only tests.
//
// # What testdata holds
//
//   - repository.txtar and changes.txtar are the inputs, frozen.
//   - pinned has the values that one release writes and the next compares. A build
//     must still give every line. No flag rewrites them; new lines are added by hand.
//   - wording has the comments and checks of each main state. -update rewrites it.
//   - format-N has, for SQLite and for PostgreSQL, a database of that format version
//     (database.sql), the GitHub stand-in at the same moment (github.json), and the
//     API's answers (api.json). It is never edited.
//
// Both recordings have green, running, rerunning, failed and cancelled sweeps, a held
// label, a waived finding and a sign-off. Format 1 judges only job status. Format 4
// has stored results, and adds a followed run, a trimmed sweep, a waived missing
// point, an order to merge, and a merged pull request whose rows are the baseline.
//
// # How a database is recorded
//
// format-1 and pinned were written by the server, store and review of cf92102, and
// format-4 by those of 88b67d3. For a new format, check out its release, and run this
// with sqlite3 and pg_dump on the PATH and SWEEPGATE_TEST_POSTGRES set:
//
//	go test . -run TestRecord -record format-5
//
// It saves a closed pull request through the store, with every field set by
// reflection. It then plays one pull request into each main state through the
// server, leaves a command waiting behind a failed pass, and stops the server. It
// fails if a column or a JSON key is empty everywhere. The dumps are the tools' own,
// less the host's name and PostgreSQL's schema name and session settings. The tests
// find the new folder by themselves.
//
// # Time
//
// The stand-in's clock, which the server shares, is put back to the recording's. The
// queue goes by the real clock, so its waiting jobs are made due.
package released
