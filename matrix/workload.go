package matrix

// Workload is a file under `workloads/` that one GPU job runs. Some repositories have workloads instead of masters.
type Workload struct {
	Path string `json:"path"`
	// Name is the job's label, and the folder of its results.
	Name  string `json:"name"`
	Model string `json:"model"`
	// GPU is the name of its profile.
	GPU string `json:"gpu"`
	// GPUs is how many the job holds, and ServingGPUs how many of them the server uses.
	GPUs        int `json:"gpus"`
	ServingGPUs int `json:"serving_gpus"`
	// WholeHost is set when the job takes a host of unknown size, so that GPUs is only a lower bound.
	WholeHost bool `json:"whole_host"`
	// Benchmarks names each run of a bench config, as `NAME-conc-N`.
	Benchmarks []string `json:"benchmarks"`
	// Tasks are those of lm-eval, and Categories those of BFCL. Both are empty with `bench_only`.
	Tasks      []string `json:"tasks"`
	Categories []string `json:"categories"`
}
