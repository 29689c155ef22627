package signoff

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

const maxRecipePulls = 10

// RecipePull is a pull request in one of the repositories that the settings name.
type RecipePull struct {
	Repo   string
	Number int
}

// PullState is the state of a recipe pull request, as the end of a sentence about it.
type PullState string

// The states. A pull request that could not be read has the state "".
const (
	Merged  PullState = "is merged"
	Open    PullState = "is still open"
	Closed  PullState = "is closed without a merge"
	Missing PullState = "does not exist"
)

func frameworkOf(row *matrix.Row) string { return strings.ToLower(row.Settings.Get("framework").Str()) }

func hasOpenEngine(row *matrix.Row) bool {
	framework := frameworkOf(row)
	return strings.Contains(framework, "vllm") || strings.Contains(framework, "sglang")
}

func isSingleNodeOpenEngine(row *matrix.Row) bool { return !row.MultiNode() && hasOpenEngine(row) }

func (f Facts) needsRecipe(row *matrix.Row) bool {
	return hasOpenEngine(row) && (!row.MultiNode() || f.Settings.SignOff.MultiNodeRecipes)
}

// NeedsRecipe reports whether the change must link a recipe.
func (f Facts) NeedsRecipe() bool { return anyRow(f.needsRecipe)(f.Report) }

var (
	pullPath      = lazy.Regexp(`^/([\w.-]+/[\w.-]+)/pull/(\d{1,9})(/|$)`)
	recipesOnly   = lazy.Regexp(`(?i)recipe|cookbook`)
	pullShorthand = lazy.Regexp(`([\w.-]+/[\w.-]+)#(\d{1,9})\b`)
)

// RecipePulls returns the recipe pull requests that the checklist links, on github.com or on the repository's own host.
func (f Checklist) RecipePulls(settings config.Settings, repoURL string) []RecipePull {
	var matches [][]string
	for _, address := range f.addresses {
		link, err := url.Parse(address)
		if err != nil {
			continue
		}
		onGitHub := strings.EqualFold(strings.TrimPrefix(link.Host, "www."), "github.com") || strings.HasPrefix(repoURL, "https://"+link.Host+"/")
		if match := pullPath().FindStringSubmatch(link.Path); match != nil && onGitHub {
			matches = append(matches, match)
		}
	}
	matches = append(matches, pullShorthand().FindAllStringSubmatch(prose(strings.Join(f.details, " ")), -1)...)
	var pulls []RecipePull
	for _, match := range matches {
		for _, name := range settings.RecipeRepos() {
			number, _ := strconv.Atoi(match[2]) // it is digits
			if one := (RecipePull{name, number}); strings.EqualFold(name, match[1]) && !slices.Contains(pulls, one) && len(pulls) < maxRecipePulls {
				pulls = append(pulls, one)
			}
		}
	}
	return pulls
}

// recipePages returns the links to a page of a recipe site, other than its front page.
func (f Checklist) recipePages(settings config.Settings) []Evidence {
	var pages []Evidence
	for _, address := range f.addresses {
		for _, site := range settings.SignOff.RecipePages {
			rest, within := strings.CutPrefix(strings.ToLower(address), strings.ToLower(strings.TrimRight(site, "/"))+"/")
			if page, _, _ := strings.Cut(strings.ReplaceAll(rest, "?", "#"), "#"); within && page != "" && page != "intro" {
				pages = append(pages, Evidence{Text: "The page " + quote(address) + ", which was not opened", URL: address})
			}
		}
	}
	return pages
}

// otherEngine reports whether a link is plainly about an engine that the change does not use.
func (f Facts) otherEngine(link string) bool {
	link = strings.ToLower(link)
	uses := func(engine string) bool {
		return anyRow(func(row *matrix.Row) bool { return f.needsRecipe(row) && strings.Contains(frameworkOf(row), engine) })(f.Report)
	}
	vllm, sglang := strings.Contains(link, "vllm"), strings.Contains(link, "sgl")
	return vllm && !sglang && !uses("vllm") || sglang && !vllm && !uses("sglang")
}

func (f Facts) checkRecipe(signers []Signer) Criterion {
	const id = "recipe"
	kind := "single-node vLLM or SGLang"
	if f.Settings.SignOff.MultiNodeRecipes {
		kind = "vLLM or SGLang"
	}
	if !f.NeedsRecipe() && f.Report.Workloads != nil {
		return criterion(id, NotApplicable, nil, "Workloads need no recipe link.")
	}
	if !f.NeedsRecipe() {
		return criterion(id, NotApplicable, nil, "The change has no %s point, so it needs no recipe link.", kind)
	}
	var pages, evidence []Evidence
	states, awaited, mayBeAwaited := map[PullState]bool{}, false, false
	for _, s := range signers {
		pages = append(pages, slices.DeleteFunc(s.recipePages(f.Settings), func(page Evidence) bool { return f.otherEngine(page.URL) })...)
		for _, one := range slices.DeleteFunc(s.RecipePulls(f.Settings, f.Pull.RepoURL), func(one RecipePull) bool { return f.otherEngine(one.Repo) }) {
			state := f.RecipePulls[one]
			states[state] = true
			// In an engine's own repository, an open pull request may be about anything.
			isRecipe := recipesOnly().MatchString(one.Repo)
			awaited = awaited || isRecipe && state == Open
			mayBeAwaited = mayBeAwaited || isRecipe && state == ""
			evidence = append(evidence, note("%s %s", quote(fmt.Sprintf("%s#%d", one.Repo, one.Number)), cmp.Or(state, "could not be read")))
		}
	}
	evidence = append(evidence, pages...)
	published := states[Merged] || len(pages) > 0
	unreadableDecides := mayBeAwaited || states[""] && !published
	switch {
	case unreadableDecides && !awaited:
		return criterion(id, Unknown, evidence, "Could not verify that the linked recipe pull request is merged.")
	case awaited || states[Open] && !published:
		return criterion(id, Fails, evidence, "A linked recipe pull request is not merged. The sign-off is verified again after that merge.")
	case published && (states[Open] || !states[Merged] && len(states) > 0):
		return criterion(id, Warns, evidence, "A published recipe is linked, but so is a pull request that is not known to be merged.")
	case states[Merged]:
		return criterion(id, Holds, evidence, "The linked recipe pull request is merged.")
	case published:
		return criterion(id, Holds, evidence, "A published recipe page is linked.")
	}
	return criterion(id, Fails, evidence, "A %s change needs a link, in the sign-off, to its engine's published recipe page or to a merged pull request in %s.",
		kind, strings.Join(quoteEach(f.Settings.RecipeRepos()), " or "))
}
