package buildkitetest

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// Pipeline is a pipeline of an organization.
type Pipeline struct {
	Org, Slug string

	server   *Server
	id       string
	settings Settings
	builds   []*Build
}

// Settings are a pipeline's.
type Settings struct {
	// Repository is the address that agents clone.
	Repository string
	// BuildPullRequests is shown in provider.settings, and binds no build made through the API.
	BuildPullRequests bool
	// Workloads are those that the generator knows, by file stem. If it is nil, any will do.
	Workloads map[string]Workload
}

// Workload says how a workload's step looks. The defaults are its stem, :h200: and H200.
type Workload struct{ Name, Emoji, Queue string }

// NewPipeline creates a pipeline for the GitHub repository OWNER/NAME.
func (s *Server) NewPipeline(org, slug, repo string) *Pipeline {
	p := &Pipeline{Org: org, Slug: slug, server: s, id: newUUID(), settings: Settings{Repository: "https://github.com/" + repo + ".git"}}
	s.change(func() { s.pipelines[p.FullName()] = p })
	return p
}

// FullName is ORG/SLUG.
func (p *Pipeline) FullName() string { return p.Org + "/" + p.Slug }

// Configure changes the settings.
func (p *Pipeline) Configure(change func(*Settings)) { p.server.change(func() { change(&p.settings) }) }

// Builds returns every build, oldest first.
func (p *Pipeline) Builds() []*Build {
	return locked(p.server, func() []*Build { return slices.Clone(p.builds) })
}

// Create starts a build as a person would.
func (p *Pipeline) Create(spec BuildSpec) *Build {
	defer p.server.flush()
	return locked(p.server, func() *Build { return p.create(spec, "ui") })
}

func (p *Pipeline) create(spec BuildSpec, source string) *Build {
	s := p.server
	b := &Build{
		BuildSpec: spec, ID: newUUID(), Number: len(p.builds) + 1,
		pipeline: p, source: source, createdAt: s.stamp(), listedAt: s.now().Add(s.options.ListingDelay),
	}
	p.builds = append(p.builds, b)
	b.enter("scheduled")
	b.add(&Job{Label: ":pipeline: generate steps", Command: "python3 .buildkite/generate_pipeline.py | buildkite-agent pipeline upload", Queue: "default"})
	b.settle()
	return b
}

// selection returns the stems that the build's WORKLOADS names.
func (b *Build) selection() (stems []string) {
	for _, entry := range strings.FieldsFunc(b.Env["WORKLOADS"], func(r rune) bool { return r == ',' || r == '\n' }) {
		if entry = strings.TrimSpace(entry); entry != "" {
			stems = append(stems, strings.TrimSuffix(path.Base(entry), ".yaml"))
		}
	}
	return stems
}

// Generate ends the first job, and returns the steps that it uploads: one for each
// workload. An unknown workload fails the job. It does nothing once that job has ended.
func (b *Build) Generate() (steps []*Job) {
	b.act(func() {
		generator, known, stems := b.find(""), b.pipeline.settings.Workloads, b.selection()
		if !generator.start() {
			return
		}
		if len(stems) == 0 {
			stems = slices.Sorted(maps.Keys(known))
		}
		for _, stem := range stems {
			if _, found := known[stem]; known != nil && !found {
				generator.fail(Failure{Log: fmt.Sprintf("WORKLOADS entry '%s' did not match any workload", stem)})
				return
			}
		}
		for _, stem := range stems {
			w := known[stem]
			steps = append(steps, b.add(&Job{
				Workload: stem, Label: cmp.Or(w.Emoji, ":h200:") + " " + cmp.Or(w.Name, stem),
				Command: "./lib/run.sh workloads/" + stem + ".yaml", Queue: cmp.Or(w.Queue, "H200"),
			}))
		}
		generator.pass(nil)
	})
	return steps
}
