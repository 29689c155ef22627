package workload

import (
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

func placeOf(config *yamlx.Node) string { return "config " + quote(config.Get("name").Str()) }

func datasetOf(config *yamlx.Node) string {
	if dataset := config.Get("dataset"); dataset != nil {
		return dataset.String()
	}
	return "random"
}

// checkBenchConfig checks one config. runs holds the names of the earlier configs' runs, and gains this config's.
func (c *checker) checkBenchConfig(config *yamlx.Node, runs map[string]bool) {
	if !config.Is(yamlx.Map) {
		c.report(config.Line, "config "+quote(config.String()), "The bench config %s is not a mapping. Give it the fields %s.",
			quote(config.String()), some(c.Scripts.benchRequired.words))
		return
	}
	place := placeOf(config)
	c.checkFields(place, "bench config", config, c.Scripts.benchFields, c.Scripts.benchRequired, "")
	if dataset, there := config.Field("dataset"); there && !slices.Contains(c.Scripts.datasets.words, datasetOf(config)) {
		c.reportUnknown(dataset.Line, place, "dataset", datasetOf(config), c.Scripts.datasets, "")
	}
	for _, key := range []string{"input_len", "output_len"} {
		if datasetOf(config) == "random" && !config.Get(key).Is(yamlx.Null) {
			c.checkWholeNumber(place, config, key)
		}
	}
	if repetitions, there := config.Field("repetitions"); there {
		if n, _ := repetitions.Value.Int(); !isPositive(repetitions.Value) || n%2 == 0 {
			c.reportWrong(place, repetitions, "an odd number such as 1 or 3, so that the runs have a median")
		}
	}
	c.checkRuns(place, config, runs)
	c.checkPrompts(place, config)
	c.checkArgs(place, config)
}

// itemsOf returns a field's value, or each item of its list, as a field on its own line.
func itemsOf(field yamlx.Pair) []yamlx.Pair {
	return group.Map(field.Value.AsList(), func(item *yamlx.Node) yamlx.Pair {
		return yamlx.Pair{Key: field.Key, Line: max(field.Line, item.Line), Value: item}
	})
}

func (c *checker) checkRuns(place string, config *yamlx.Node, runs map[string]bool) {
	concs, _ := config.Field("max_concurrency")
	if concs.Value.Is(yamlx.List) && !isSet(concs.Value) {
		c.reportWrong(place, concs, "a number, or a list of at least one")
	}
	for _, conc := range itemsOf(concs) {
		run := runName(config, conc.Value)
		if _, isInt := conc.Value.Int(); !isInt {
			c.reportWrong(place, conc, "a whole number, or a list of them in brackets")
		} else if runs[run] && config.Get("name").IsScalar() {
			c.report(conc.Line, "run "+run, "Two runs are named %s. Rename a config, or drop the repeated concurrency.", quote(run))
		}
		runs[run] = true
	}
}

func (c *checker) checkPrompts(place string, config *yamlx.Node) {
	prompts, _ := config.Field("num_prompts")
	concs := config.Get("max_concurrency")
	given, needed := len(prompts.Value.Elements()), len(concs.Elements())
	onePerRun := prompts.Value.Is(yamlx.List) && isSet(concs)
	switch {
	case onePerRun && !concs.Is(yamlx.List):
		c.report(prompts.Line, place+" prompts list", "`num_prompts` is a list, and `max_concurrency` is not. Give one number, or make both lists.")
	case onePerRun && given != needed:
		c.report(prompts.Line, place+" prompts length", "`num_prompts` lists %d and `max_concurrency` %d. Give one number for each concurrency, or one for all.",
			given, needed)
	}
	for _, item := range itemsOf(prompts) {
		if !isPositive(item.Value) {
			c.reportWrong(place, item, positive)
		}
	}
}

func (c *checker) checkArgs(place string, config *yamlx.Node) {
	args, _ := config.Field("args")
	if !args.Value.Is(yamlx.Null) && !args.Value.Is(yamlx.Map) {
		c.reportWrong(place, args, kindNames[yamlx.Map])
	}
	seen := map[string]int{}
	for _, arg := range args.Value.Fields() {
		option := strings.ReplaceAll(strings.TrimLeft(arg.Key, "-"), "_", "-")
		switch {
		case option == "":
			c.report(arg.Line, place+" empty arg", "%s names no option. Write the option's name before the colon.", quote(arg.Key))
		case slices.Contains(c.Scripts.reservedArgs.words, option):
			c.report(arg.Line, place+" reserved "+option,
				"`args` cannot set %s, as the job sets that itself. Remove it, and use the config's own field if there is one.",
				quote("--"+option)).Certain = !c.Scripts.reservedArgs.builtIn
		case seen[option] > 0:
			c.report(arg.Line, place+" repeated "+option, "%s is also set on line %d, as dashes and underscores count alike. Remove one.",
				quote("--"+option), seen[option])
		}
		seen[option] = arg.Line
	}
}
