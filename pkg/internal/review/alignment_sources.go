package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review/internal/jsliteral"
	"github.com/sweepgate/sweepgate/pkg/internal/review/internal/launch"
	"github.com/sweepgate/sweepgate/pkg/internal/review/internal/recipe"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// recipeSource is where an engine's official recipes are, and how they are read.
type recipeSource struct {
	engine *launch.Engine
	// repository is the OWNER/NAME that links lead to.
	repository string
	// load returns the files, and the folder of the repository that they are in.
	load           func(context.Context) (files *repo.Commit, folder string, err error)
	open           func(recipe.Files) (recipe.Book, error)
	singleNodeOnly bool

	unreadSubject, unreadMessage string
}

// recipeSources returns those that the input gives.
func (in Input) recipeSources() []recipeSource {
	var sources []recipeSource
	if in.Recipes != nil {
		sources = append(sources, recipeSource{
			engine: launch.VLLM, repository: cmp.Or(in.Settings.Recipes, "vllm-project/recipes"), load: in.loadModels, open: recipe.OpenModels,
			unreadSubject: "unread", unreadMessage: "The official recipes could not be read, so this launch was not compared with them",
		})
	}
	if in.Cookbook != nil {
		sources = append(sources, recipeSource{
			engine: launch.SGLang, repository: cmp.Or(in.Settings.Cookbook, "sgl-project/sglang"), load: in.loadCookbook, open: recipe.OpenCookbook, singleNodeOnly: true,
			unreadSubject: "unread cookbook", unreadMessage: "The cookbook could not be read, so this launch was not compared with it",
		})
	}
	return sources
}

func (in Input) loadModels(ctx context.Context) (*repo.Commit, string, error) {
	files, err := in.Recipes(ctx)
	return files, "", err
}

func (in Input) loadCookbook(ctx context.Context) (*repo.Commit, string, error) {
	const current, former = "docs/src/snippets", "docs_new/src/snippets"
	for _, folder := range []string{current, former} {
		if files, err := in.Cookbook(ctx, folder); !errors.Is(err, fs.ErrNotExist) {
			return files, folder, err
		}
	}
	return nil, "", fmt.Errorf("there is no %s; give SGLang's whole repository", current)
}

// unreadBook is a source that failed, with the first launch that needed it.
type unreadBook struct {
	source recipeSource
	path   string
	line   int
	err    error
}

func (c *change) align() (alignments []Alignment, unread []unreadBook) {
	alignments = []Alignment{}
	if c.Settings.Rules["recipe-alignment"] == config.Off {
		return alignments, nil
	}
	for _, source := range c.recipeSources() {
		launches := c.launches(source)
		if len(launches) == 0 {
			continue
		}
		if compared, err := c.compareWith(source, launches); err != nil {
			unread = append(unread, unreadBook{source, launches[0].path, launches[0].Line, err})
		} else {
			alignments = append(alignments, joinOutcomes(compared)...)
		}
	}
	return alignments, unread
}

// compareWith has a reader of its own, as recipes that cannot be read must not fail the review.
func (c *change) compareWith(source recipeSource, launches []*servedLaunch) ([]Alignment, error) {
	files, folder, err := source.load(c.reader.ctx)
	if err != nil {
		return nil, err
	}
	r := newReader(c.reader.ctx, c.reader.cache)
	defer r.close()
	book, err := source.open(recipe.Files{
		Folder: folder, Paths: files.Paths(),
		YAML: func(file string) *yamlx.Node { return r.yaml(files, file).Root },
		Constant: func(file, name string) (*yamlx.Node, *yamlx.Error) {
			constant := r.constant(files, file, name)
			return constant.Root, constant.fault
		},
	})
	if err != nil {
		return nil, err
	}
	var alignments []Alignment
	for _, l := range launches {
		a := Alignment{Path: l.path, Line: l.Line, Model: l.target.Model, GPU: l.target.GPU, Engine: source.engine.Name, Points: l.points}
		a.Comparison = book.Compare(l.Launch, l.target)
		if r.err() != nil {
			return nil, r.err()
		}
		if a.Recipe != "" {
			a.URL = c.fileURL(source.repository, a.Recipe)
		}
		alignments = append(alignments, a)
	}
	return alignments, nil
}

// constant reads the literal that a JavaScript file declares under a name.
func (r *reader) constant(commit *repo.Commit, file, name string) *parsed {
	return r.parse(commit, file, commit.BlobID(file)+" const "+name, func(data []byte) (*parsed, error) {
		root, err := jsliteral.Constant(data, name)
		return &parsed{Document: yamlx.Document{Root: root}}, err
	})
}

// fileURL leads to the default branch of another repository on this one's host.
func (c *change) fileURL(repository, file string) string {
	address := url.URL{Scheme: "https", Host: "github.com", Path: "/" + repository + "/blob/HEAD/" + file}
	if own, err := url.Parse(c.RepoURL); err == nil && own.Host != "" {
		address.Scheme, address.Host = own.Scheme, own.Host
	}
	return address.String()
}

// joinOutcomes makes one alignment of a launch's points that come out alike.
func joinOutcomes(alignments []Alignment) []Alignment {
	var joined []Alignment
	for _, ofLaunch := range group.By(alignments, Alignment.launch) {
		outcomes := group.By(ofLaunch, func(a Alignment) string { return fmt.Sprintf("%#v", a.Comparison) })
		for _, alike := range outcomes {
			a := alike[0]
			a.Points, a.ofSomePoints = []matrix.Point{}, len(outcomes) > 1
			for _, one := range alike {
				a.Points = append(a.Points, one.Points...)
			}
			a.Points = slices.Compact(a.Points)
			joined = append(joined, a)
		}
	}
	return joined
}
