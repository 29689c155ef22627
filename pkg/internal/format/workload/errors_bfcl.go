package workload

import (
	"strconv"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

func (c *checker) checkBFCL(bfcl *yamlx.Node) {
	const place = "bfcl"
	meant := c.checkFields(place, "`bfcl`", bfcl, c.Scripts.bfclFields, names{}, "")
	if !isSet(bfcl.Get("test_categories")) && !meant["test_categories"] {
		c.report(c.lineOf(place, "test_categories"), "no category", "`bfcl` has no `test_categories`. List at least one.")
	}
	c.checkKind(place, bfcl, yamlx.List, "test_categories")
	for _, category := range bfcl.Get("test_categories").Elements() {
		c.checkCategory(category.Line, "test_categories", category.String())
	}
	if limit, _ := bfcl.Field("maximum_step_limit"); !limit.Value.Is(yamlx.Null) && !isPositive(limit.Value) {
		c.reportWrong(place, limit, positive)
	}
	cases, _ := bfcl.Field("max_test_cases")
	if !cases.Value.Is(yamlx.Null) && !cases.Value.Is(yamlx.Map) && !isPositive(cases.Value) {
		c.reportWrong(place, cases, positive+", or a mapping of categories to such numbers")
	}
	for _, limit := range cases.Value.Fields() {
		c.checkCategory(limit.Line, cases.Key, limit.Key)
		if !isPositive(limit.Value) {
			c.reportWrong(cases.Key, limit, positive)
		}
	}
	if c.benchOnly() {
		return
	}
	c.checkWholeNumber(place, bfcl, "num_threads")
	if temperature, there := bfcl.Field("temperature"); there {
		if _, err := strconv.ParseFloat(temperature.Value.String(), 64); err != nil {
			c.reportWrong(place, temperature, "a number")
		}
	}
}

func (c *checker) checkCategory(line int, place, category string) {
	if !c.Scripts.accepts(c.Scripts.categories, category) {
		c.reportUnknown(line, place, "BFCL category", category, c.Scripts.categories, "")
	}
}
