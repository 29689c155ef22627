package official

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/format/shell"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/memo"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// cookbook is the folder of SGLang's documentation that holds the commands of its pages.
type cookbook struct {
	change.Tree
	folder string
	pages  memo.Map[string, page] // by model
}

func openCookbook(ctx context.Context, in change.Input) (recipeSource, error) {
	const current, former = "docs/src/snippets", "docs_new/src/snippets"
	for _, folder := range []string{current, former} {
		if files, err := in.Cookbook(ctx, folder); !errors.Is(err, fs.ErrNotExist) {
			return &cookbook{Tree: change.OpenTree(ctx, in.Cache, files), folder: folder}, err
		}
	}
	return nil, fmt.Errorf("there is no %s; give SGLang's whole repository", current)
}

// constant reads the object that a JavaScript file declares under a name.
func (b *cookbook) constant(file, name string) *change.File {
	return b.Parse(file, "const "+name, func(data []byte) (*yamlx.Document, error) {
		root, err := parseConstant(data, name)
		return &yamlx.Document{Root: root}, err
	})
}

func (b *cookbook) compare(l shell.Launch, t target) Comparison {
	p := b.pages.Get(t.model, func() page { return b.find(t.model) })
	if p.kind == None {
		return newComparison(None, "")
	}
	file := path.Join(b.folder, p.file)
	cells := group.Filter(p.cells, func(c cell) bool { return c.serves(t, l.Role) })
	readable := group.Filter(cells, func(c cell) bool { return c.isLiteral })
	var c Comparison
	switch {
	case len(readable) > 0:
		c = p.nearest(file, readable, l)
	case p.kind == Code || len(cells) > 0:
		c = newComparison(Code, file)
		if p.fault != nil {
			c.Notes = append(c.Notes, fmt.Sprintf("%s cannot be read at line %d. %s", quote(path.Base(file)), p.fault.Line, p.fault.Message))
		}
		return c
	default:
		c = newComparison(NoCell, file)
	}
	verified := group.Filter(p.cells, func(one cell) bool { return one.verified })
	c.VerifiedGPUs = group.Unique(group.Map(verified, func(one cell) string { return one.gpu }), group.Self)
	return c
}

func (c cell) serves(t target, role string) bool {
	// The cookbook's `rtx6000` is the runners' `rtx6000pro`.
	sameGPU := strings.TrimSuffix(c.gpu, "pro") == strings.TrimSuffix(t.gpu, "pro")
	return sameGPU && c.role == role && (c.precision == "" || strings.HasSuffix(t.precision, c.precision))
}

// candidate is the comparison of a launch with one cell.
type candidate struct {
	Comparison
	// Each is 1 if the launch and the cell disagree on it.
	attention, speculation int
}

// nearest compares the launch with the most similar cell, as a master does not say which
// cell it follows. DP attention matters most, then speculation, then the number of differences.
func (p page) nearest(file string, cells []cell, l shell.Launch) Comparison {
	candidates := group.Map(cells, func(one cell) candidate {
		c := newComparison(p.kind, file)
		c.Variant, c.Strategy, c.Verified = one.variant, one.strategy, one.verified
		compareFlags(&c, shell.SGLang, l, one.flags)
		compareEnv(&c, l.Env, one.env)
		return candidate{c, disagreement(l, one.flags, "enable-dp-attention"), disagreement(l, one.flags, "speculative-algorithm")}
	})
	best := slices.MinFunc(candidates, func(a, b candidate) int {
		return cmp.Or(a.attention-b.attention, a.speculation-b.speculation, a.differences()-b.differences())
	})
	if best.attention+best.speculation > 0 {
		best.Notes = append(best.Notes, "No cell agrees with the launch on both DP attention and speculation, so this is the nearest.")
	}
	if p.hasOverlays {
		best.Notes = append(best.Notes, "The page's further options are left out.")
	}
	return best.Comparison
}

func (c candidate) differences() int { return len(c.Missing) + len(c.Different) + len(c.Extra) }

// disagreement is 1 if only one side turns a flag on, and else 0.
func disagreement(l shell.Launch, official shell.Flags, name string) int {
	isOn := func(flags shell.Flags) bool {
		flag, given := flags[name]
		return given && !shell.SGLang.IsDefault(name, flag)
	}
	if isOn(l.Flags) == isOn(official) || !isOn(l.Flags) && l.MayHave(name) {
		return 0
	}
	return 1
}
