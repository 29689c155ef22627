package results

import (
	"context"
	"errors"
	"fmt"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/format/floors"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Floors are a commit's eval floors. The zero value has none.
type Floors struct {
	table  floors.Table
	places []string
	// problem says why the file cannot be used.
	problem string
}

// LoadFloors reads a commit's floors. It fails only if a read does: a file that
// cannot be used becomes a problem of each report that has evals.
func LoadFloors(ctx context.Context, commit *repo.Commit, settings config.Settings) (Floors, error) {
	loaded := Floors{places: floors.Places(settings.Results.Floors, settings.Paths.Locate(commit).Root)}
	file := floors.Find(commit, loaded.places)
	if file == "" {
		if settings.Results.Floors != "" {
			loaded.problem = fmt.Sprintf("The eval floors' file %s does not exist. Add it, or correct `results.floors`.", quote(settings.Results.Floors))
		}
		return loaded, nil
	}
	data, err := commit.Read(ctx, file)
	if errors.Is(err, repo.ErrTooLarge) {
		loaded.problem = fmt.Sprintf("The eval floors' file %s is past the size limit. Shorten it.", quote(file))
		return loaded, nil
	}
	if err != nil {
		return Floors{}, err
	}
	doc, err := yamlx.Parse(data)
	fault, broken := errors.AsType[*yamlx.Error](err)
	if !broken {
		loaded.table, fault = floors.Read(doc.Root)
	}
	if fault != nil {
		loaded.problem = fmt.Sprintf("The eval floors in %s cannot be used, at line %d. %s", quote(file), max(fault.Line, 1), fault.Message)
	}
	return loaded, nil
}

// Paths lists the files whose change could alter the floors, present or not.
func (f Floors) Paths() []string { return append([]string{config.Path}, f.places...) }
