package review_test

import (
	"context"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

const ownEntry = "config-keys: [" + example.SingleNode + "]\ndescription: [A new image]\n"

func TestEntryFiles(t *testing.T) {
	base, bumped := files{"perf-changelog/5.yaml": ownEntry}, edit("v0.20.0", "v0.21.0")
	with := func(name, text string) files { return files{master: bumped, "perf-changelog/" + name: text} }
	check(t, []scenario{
		{"its own", base, with("8.yaml", ownEntry), nil},
		{"as Windows saves it", base, with("8.yaml", "\ufeff"+strings.ReplaceAll(ownEntry, "\n", "\r\n")), nil},
		{"none, and no list either", over(base, files{log: deleted}), files{master: bumped}, []string{"warning changelog-missing 3: `perf-changelog/8.yaml`"}},
		{"a placeholder", base, with("XXX.yaml", ownEntry), []string{"notice changelog-link 1: Name it `8.yaml`"}},
		{"another's number", base, with("9.yaml", ownEntry), []string{"warning changelog-link 1: Name it `8.yaml`"}},
		{"a link", base, with("8.yaml", ownEntry+"pr-link: XXX\n"), []string{"error changelog-entry 3: has no `pr-link`"}},
		{"a list", base, files{"perf-changelog/8.yaml": "- config-keys: [a]\n"}, []string{"error changelog-entry 1: as a mapping"}},
		{"empty", base, files{"perf-changelog/8.yaml": ""}, []string{"error changelog-entry 1: as a mapping"}},
		{"broken", base, with("8.yaml", "a: [\n"), []string{"error yaml-syntax 1: "}},
		{"a repeat", base, with("8.yaml", ownEntry+"description: [Again]\n"), []string{"error duplicate-key 3: `description`"}},
		{"a key that is not retired", base, with("8.yaml", ownEntry+"retired-keys: ["+example.MultiNode+"]\n"), []string{"error changelog-key 3: still defines"}},
		{"an edited one", base, files{"perf-changelog/5.yaml": ownEntry + "# More\n"}, []string{"error changelog-rewritten 1: is edited"}},
		{"a deleted one", base, files{"perf-changelog/5.yaml": deleted}, []string{"error changelog-rewritten 1: deleted or renamed"}},
		{"the frozen list", base, files{log: logged("", example.SingleNode)}, []string{"error changelog-position 13: belongs in `perf-changelog/8.yaml`"}},
	})
	own, placeholder, listed := run(t, base, with("8.yaml", ownEntry)), run(t, base, with("XXX.yaml", ownEntry)), run(t, nil, example.Bump(8, "v0.21.0"))
	if len(own.Plan.Points) != 6 || own.SweepKey != placeholder.SweepKey || own.SweepKey != listed.SweepKey {
		t.Errorf("%d points, and the keys %s, %s and %s", len(own.Plan.Points), own.SweepKey, placeholder.SweepKey, listed.SweepKey)
	}
}

func TestEntriesThatTheMergeWouldRefuse(t *testing.T) {
	history, entry := example.Files()[log], example.Entry(8, "A change", example.SingleNode)
	crowded := strings.ReplaceAll(history, "\n\n", "\n")
	unlinked := history + strings.Replace(example.Entry(7, "Before", example.MultiNode), "pull/7", "pull/XXX", 1)
	check(t, []scenario{
		{"no empty line", nil, files{log: history + entry[1:]}, []string{"warning changelog-entry 12: No empty line"}},
		{"a comment after the empty line", nil, files{log: history + "\n# Why" + entry}, nil},
		{"where that is no habit", files{log: crowded}, files{log: crowded + entry[1:]}, nil},
		{"no scenario", nil, files{log: logged("  scenario-type: [agentic-coding]\n", example.SingleNode)},
			[]string{"warning changelog-entry 14: Name `fixed-seq-len`"}},
		{"an old link taken", files{log: unlinked}, files{log: strings.Replace(unlinked, "XXX", "8", 1) + entry},
			[]string{"warning changelog-link 17: now links this pull request"}},
		{"an old link corrected", files{log: unlinked}, files{log: strings.Replace(unlinked, "XXX", "7", 1) + entry}, nil},
		{"append-only without evals", nil, files{master: edit("[4, 8]", "[4, 8, 16]"), log: logged("  append-only: true\n  no-evals: true\n", example.SingleNode)},
			nil},
	})
}

func TestRepositorySchema(t *testing.T) {
	const rows = `{"properties": {"scenarios": {"additionalProperties": {"items": {"properties": {"search-space": {
		"items": {"anyOf": [{"type": "null"}, {"$ref": "#/$defs/row"}]}}}}}}},
		"$defs": {"row": {"properties": {"tp": {"maximum": 8}}}}}`
	given := func(schema string) files {
		return files{config.Path: "schemas: {config: c.json, entry: e.json}\n", "c.json": schema, "e.json": `{"properties": {"description": {"maxItems": 1}}}`}
	}
	wide, bumped := files{master: edit("tp: 8, conc-list", "tp: 16, conc-list")}, files{master: edit("v0.20.0", "v0.21.0")}
	checkRules(t, []string{"repository-schema"}, []scenario{
		{"a row", given(rows), wide, []string{"error repository-schema 15: search-space.tp: maximum: got 16, want 8"}},
		{"as Windows saves it", given("\ufeff" + rows), bumped, nil},
		{"an old fault", given(`{"required": ["owner"]}`), bumped, nil},
		{"its own schema", given(rows), over(wide, files{"c.json": "{}"}), []string{"warning repository-schema 15: maximum"}},
		{"an entry", given(rows), files{log: strings.Replace(logged("", example.SingleNode), `"A change"`, "One\n    - Two", 1)},
			[]string{"error repository-schema 15: description: maxItems"}},
		{"a reference to a file", given(`{"$ref": "other.json"}`), bumped, []string{"warning repository-schema 2: cannot be used"}},
	})
}

// lacking is a partial clone.
type lacking struct{ *repo.Commit }

func (l lacking) ReadBlob(ctx context.Context, id string) ([]byte, error) {
	for _, path := range l.Paths() {
		if l.BlobID(path) == id && path != "weights.bin" {
			return l.Read(ctx, path)
		}
	}
	return nil, repo.ErrUnreadable
}

func TestAnUnreadableFileThatNoRuleNeedsIsOnlyNamed(t *testing.T) {
	whole, entries := example.Commit("head", over(example.Files(), over(example.Bump(8, "v0.21.0"), files{"weights.bin": "x"}))), map[string]repo.Entry{}
	for _, path := range whole.Paths() {
		entries[path] = whole.Entry(path)
	}
	head := repo.NewCommit("head", entries, lacking{whole}.ReadBlob)
	report, err := review.Run(t.Context(), review.Input{Base: example.Commit("base", example.Files()), Head: head, Settings: config.Default(), PR: 8})
	if err != nil || len(report.Plan.Points) != 6 || len(report.Findings) != 1 || report.Findings[0].Path != "weights.bin" ||
		report.Findings[0].Severity != config.Notice {
		t.Errorf("got %+v, %v", report, err)
	}
}
