package yamlx

// Duplicate is a key that one mapping gives twice. The later value counts.
type Duplicate struct {
	Key       string
	Under     string // the keys that lead to the mapping, joined by dots
	Line      int
	FirstLine int
	// SameValue is set when both give the same value, so that nothing is lost.
	SameValue bool
}

// NewDuplicates returns the repeats of head that base did not have already.
func NewDuplicates(base, head []Duplicate) []Duplicate {
	old := map[[2]string]int{}
	for _, d := range base {
		old[d.identity()]++
	}
	var fresh []Duplicate
	for _, d := range head {
		if old[d.identity()]--; old[d.identity()] < 0 {
			fresh = append(fresh, d)
		}
	}
	return fresh
}

func (d Duplicate) identity() [2]string { return [2]string{d.Under, d.Key} }
