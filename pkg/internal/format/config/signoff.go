package config

import (
	"slices"
	"strings"
	"unicode"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// SignOff says how code owners' sign-offs are verified.
type SignOff struct {
	// Phrase opens a sign-off.
	Phrase string
	// Check is the check run's name.
	Check string
	// RecipeRepos hold recipe pull requests, each as OWNER/NAME.
	RecipeRepos []string
	// RecipePages are the addresses that published recipes are under.
	RecipePages []string
	// MultiNodeRecipes makes multi-node vLLM and SGLang changes need a recipe link too.
	MultiNodeRecipes bool
	// CoreTeam holds owners, each as LOGIN or ORG/TEAM. If there are any, a change
	// whose paths have no other owner needs no sign-off.
	CoreTeam []string
}

func defaultSignOff() SignOff {
	return SignOff{
		Phrase: "As a PR reviewer and CODEOWNER, I have reviewed this and have", Check: "sweepgate / sign-off",
		RecipeRepos: []string{"vllm-project/recipes", "sgl-project/sglang"},
		RecipePages: []string{"https://recipes.vllm.ai/", "https://docs.vllm.ai/projects/recipes/", "https://docs.sglang.io/cookbook/"},
	}
}

// RecipeRepos returns the only repositories that a sign-off's links may make sweepgate ask about.
func (s Settings) RecipeRepos() []string {
	if s.Recipes == "" || slices.Contains(s.SignOff.RecipeRepos, s.Recipes) {
		return s.SignOff.RecipeRepos
	}
	return append([]string{s.Recipes}, s.SignOff.RecipeRepos...)
}

func (d *decoder) signOff(section yamlx.Pair, into *SignOff) {
	d.section(section, fields{
		"phrase": func(p yamlx.Pair) {
			into.Phrase = p.Value.Str()
			if !strings.ContainsFunc(into.Phrase, unicode.IsLetter) || strings.Contains(strings.TrimSpace(into.Phrase), "\n") {
				d.wrong(p, "the one line that a sign-off opens with")
			}
		},
		"check": func(p yamlx.Pair) {
			into.Check = d.text(p)
			if into.Check == "sweepgate / review" || into.Check == "sweepgate / sweep" || len(into.Check) > 100 {
				d.wrong(p, "a short name that no other check has")
			}
		},
		"core-team": func(p yamlx.Pair) {
			into.CoreTeam = each(p, func(p yamlx.Pair) string { return strings.TrimPrefix(d.formed(p, ownerForm), "@") })
		},
		"multi-node-recipes": func(p yamlx.Pair) { into.MultiNodeRecipes = d.flag(p) },
		"recipe-repos":       func(p yamlx.Pair) { into.RecipeRepos = d.allFormed(p, repositoryForm) },
		"recipe-pages":       func(p yamlx.Pair) { into.RecipePages = d.allFormed(p, pageForm) },
	})
}
