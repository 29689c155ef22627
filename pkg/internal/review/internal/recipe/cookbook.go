package recipe

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/review/internal/launch"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// cookbook is the folder of SGLang's documentation that its pages take their commands from.
type cookbook struct {
	Files
	pages map[string]page // by model
}

// OpenCookbook reads SGLang's cookbook.
func OpenCookbook(files Files) (Book, error) { return cookbook{files, map[string]page{}}, nil }

func (b cookbook) Compare(l launch.Launch, target Target) Comparison {
	p, known := b.pages[target.Model]
	if !known {
		p = b.find(target.Model)
		b.pages[target.Model] = p
	}
	if p.kind == None {
		return newComparison(None, "")
	}
	file := path.Join(b.Folder, p.file)
	cells := slices.DeleteFunc(slices.Clone(p.cells), func(c cell) bool { return !c.serves(target, l.Role) })
	readable := slices.DeleteFunc(slices.Clone(cells), func(c cell) bool { return !c.known })
	var c Comparison
	switch {
	case len(readable) > 0:
		c = p.nearest(file, readable, l)
	case p.kind == Code || len(cells) > 0:
		c = newComparison(Code, file)
		if p.fault != nil {
			c.Notes = append(c.Notes, fmt.Sprintf("%s cannot be read at line %d. %s", yamlx.Quote(path.Base(file)), p.fault.Line, p.fault.Message))
		}
		return c
	default:
		c = newComparison(NoCell, file)
	}
	for _, one := range p.cells {
		if one.verified && !slices.Contains(c.VerifiedGPUs, one.gpu) {
			c.VerifiedGPUs = append(c.VerifiedGPUs, one.gpu)
		}
	}
	return c
}

func (c cell) serves(target Target, role string) bool {
	// The cookbook's `rtx6000` is the runners' `rtx6000pro`.
	sameGPU := strings.TrimSuffix(c.gpu, "pro") == strings.TrimSuffix(target.GPU, "pro")
	return sameGPU && c.role == role && (c.precision == "" || strings.HasSuffix(target.Precision, c.precision))
}

// candidate is a cell beside a launch.
type candidate struct {
	Comparison
	// These are 1 where the two disagree.
	attention, speculation int
}

// nearest compares with the cell that agrees on DP attention, then on speculation,
// and then differs least, as a master names no strategy.
func (p page) nearest(file string, cells []cell, l launch.Launch) Comparison {
	var candidates []candidate
	for _, one := range cells {
		c := newComparison(p.kind, file)
		c.Variant, c.Strategy, c.Verified = one.variant, one.strategy, one.verified
		compareFlags(&c, launch.SGLang, l, one.flags)
		compareEnv(&c, l.Env, one.env)
		candidates = append(candidates, candidate{c, disagreement(l, one.flags, "enable-dp-attention"), disagreement(l, one.flags, "speculative-algorithm")})
	}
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
func disagreement(l launch.Launch, official launch.Flags, name string) int {
	isOn := func(flags launch.Flags) bool {
		flag, given := flags[name]
		return given && !launch.SGLang.IsDefault(name, flag)
	}
	if isOn(l.Flags) == isOn(official) || !isOn(l.Flags) && l.MayHide(name) {
		return 0
	}
	return 1
}
