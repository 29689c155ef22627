package githubtest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"
)

// These bring a job to about 2.5 KB, a run to 11 KB and a pull request to 15 KB.
var jobFiller, runFiller, pullFiller = filler(2_100), filler(10_200), filler(14_200)

// filler stands for the many links that GitHub sends and sweepgate does not read.
func filler(size int) func() json.RawMessage {
	return sync.OnceValue(func() json.RawMessage {
		links := map[string]string{}
		for i := 0; len(mustJSON(links)) < size; i++ {
			links[fmt.Sprintf("link_%d_url", i)] = fmt.Sprintf("https://api.github.example/repos/example/benchmarks/%.8x", sha256.Sum256(fmt.Append(nil, i)))
		}
		return mustJSON(links)
	})
}

func (h *Hub) fill(filler func() json.RawMessage, shown object) object {
	if h.options.RealSizes {
		shown["_links"] = filler()
	}
	return shown
}
