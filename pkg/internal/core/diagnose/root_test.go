package diagnose_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/diagnose"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

const (
	stepFails = "##[error]Process completed with exit code 1."
	nextStep  = "##[group]Run ./next.sh"
	noDNS     = "curl: (6) Could not resolve host: example.com"
	lostNode  = "srun: error: Node failure on n7"
	taskExits = "srun: error: n7: task 0: Exited with exit code 1"
	noMemory  = "torch.OutOfMemoryError: HIP out of memory."
	lowScore  = "FAIL: gpqa acc = 0.2000 (< 0.60 from default)"
	serverUp  = "INFO:     Application startup complete."
	traceback = "Traceback (most recent call last):\n  File \"/app/serve.py\", line 3, in main\n    raise OSError(\"Stale file handle\")"
	staleFile = "OSError: [Errno 116] Stale file handle: '/models/a'"
	badKey    = "KeyError: 'experts'"
	noHub     = "ConnectionError: HTTPSConnectionPool(host='example.com', port=443): Read timed out."
	notCached = "OSError: We couldn't connect to 'https://example.com' to load the files"
	noPackage = "ERROR: No matching distribution found for wren"
	died      = "Server died before becoming ready"
	caused    = "The above exception was the direct cause of the following exception:"
	handling  = "During handling of the above exception, another exception occurred:"
)

func diagnoseLines(t *testing.T, lines ...string) ci.Diagnosis {
	t.Helper()
	found, err := diagnose.Log(strings.NewReader(strings.Join(lines, "\n")), nil)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestTheRootFailureDecides(t *testing.T) {
	const infra, workload, unknown = config.Infrastructure, config.Workload, config.UnknownCause
	type log = []string
	for name, c := range map[string]struct {
		log   log
		cause config.Cause
		line  string
	}{
		"a low score after a retry":       {log{noDNS, "Retrying in 5s", lowScore, stepFails}, workload, lowScore},
		"a death after a retry":           {log{noDNS, "Retrying in 5s", "fetching", died, stepFails}, unknown, died},
		"a death after the server was up": {log{noDNS, serverUp, taskExits, stepFails}, unknown, taskExits},
		"a death after a success":         {log{noDNS, "Downloaded 3 files", died}, unknown, died},
		"a death much later":              {log{noDNS, strings.Repeat("step\n", 300), died}, unknown, died},
		"a death after some work":         {log{noDNS, strings.Repeat("step\n", 40), died}, unknown, died},
		"other ranks go on":               {log{staleFile, strings.Repeat("step\n", 40), died}, infra, staleFile},
		"a wait in the queue":             {log{"salloc: Required node not available", "salloc: Granted job allocation 7", died}, unknown, died},
		"PyTorch's warning":               {log{"[W305 10:00:00.1 net.cpp:1] Name or service not known", died}, unknown, died},
		"a structured warning":            {log{`{"level":"warn","msg":"dial tcp: i/o timeout"}`, died}, unknown, died},
		"an import that is ignored":       {log{"Ignore import error in a: No module named 'b'", lostNode}, infra, lostNode},
		"a clean-up after a bare error": {
			log{"ERROR: the widget is bent", "rm: cannot remove 'a': Device or resource busy", stepFails}, unknown, "ERROR: the widget is bent",
		},
		"its own server is overloaded": {log{serverUp, "Error 429: Too Many Requests", stepFails}, unknown, "Error 429: Too Many Requests"},
		"a hub throttles an eval": {
			log{serverUp, "Too Many Requests for url: https://example.com/a", stepFails}, infra, "Too Many Requests for url: https://example.com/a",
		},
		"a death in the next step": {log{noDNS, nextStep, died, stepFails}, unknown, died},
		"a death after a fallback": {log{noDNS, "falling back to the mirror", died}, unknown, died},
		"a later error of another kind": {
			log{noDNS, "step 1", "step 2", "step 3", "step 4", "step 5", "step 6", "ERROR: the widget is bent", stepFails}, unknown, "ERROR: the widget is bent",
		},
		"the last try fails too":       {log{noDNS, "retrying", noDNS, "Error: import failed", stepFails}, infra, noDNS},
		"the retries run out":          {log{noDNS, "retrying", "giving up", stepFails}, infra, noDNS},
		"a loop ends on its retry":     {log{noDNS, "retrying", noDNS, "retrying", stepFails}, infra, noDNS},
		"a warning":                    {log{"WARNING: No space left on device", died}, unknown, died},
		"a traced script":              {log{"+ grep 'Node failure' log", died}, unknown, died},
		"an optional import":           {log{"ModuleNotFoundError: No module named 'x'", serverUp, lostNode}, infra, lostNode},
		"an ignored exception":         {log{staleFile, "Exception ignored in: <function f>", traceback, badKey}, infra, staleFile},
		"what a lost node brings":      {log{lostNode, "TimeoutError: no answer from rank 3", taskExits, stepFails}, infra, lostNode},
		"what a crash brings":          {log{"Segmentation fault", "Address already in use", stepFails}, workload, "Segmentation fault"},
		"another worker looks well":    {log{noMemory, taskExits, serverUp, lostNode}, workload, noMemory},
		"another eval follows":         {log{lowScore, "Running eval 2", noDNS, stepFails}, workload, lowScore},
		"tidying fails":                {log{died, stepFails, nextStep, staleFile, stepFails}, unknown, died},
		"collecting fails":             {log{noDNS, stepFails, nextStep, traceback, badKey, stepFails}, infra, noDNS},
		"the server's log comes later": {log{died, stepFails, nextStep, serverUp, noMemory}, workload, noMemory},
		"a step that may fail":         {log{noDNS, stepFails, nextStep, serverUp, died, stepFails}, unknown, died},
		"a trap's clean-up fails":      {log{died, "rm: cannot remove 'a': Device or resource busy", stepFails}, unknown, died},
		"the cause follows the death":  {log{died, "Last lines:", staleFile, stepFails}, infra, staleFile},
		"a swallowed exit code":        {log{noMemory, nextStep, "No result file", stepFails}, workload, noMemory},
		"source in a traceback":        {log{traceback, badKey, "RuntimeError: Engine core initialization failed."}, workload, badKey},
		"the last exception":           {log{traceback, "ValueError: first", traceback, badKey}, workload, badKey},
		"a wrapped exception":          {log{traceback, staleFile, caused, traceback, "RuntimeError: cannot load"}, infra, staleFile},
		"a handled exception":          {log{traceback, badKey, handling, traceback, staleFile}, infra, staleFile},
		"a handler that breaks":        {log{traceback, staleFile, handling, traceback, badKey}, workload, badKey},
		"a hub that is down":           {log{noHub, caused, notCached}, infra, noHub},
		"a model that is not cached":   {log{"errors.LocalEntryNotFoundError: not in the cache", caused, notCached}, unknown, notCached},
		"pip's heading":                {log{"ERROR: Exception:", traceback, noHub}, infra, noHub},
		"an index that is down":        {log{"WARNING: Retrying after " + noHub, noPackage}, unknown, noPackage},
		"an old package list":          {log{"E: Failed to fetch a.deb 404", "E: Unable to fetch some archives"}, unknown, "E: Failed to fetch a.deb 404"},
		"an error of no known kind":    {log{"ERROR: the widget is bent", taskExits, stepFails}, unknown, "ERROR: the widget is bent"},
		"no error but the step's":      {log{"starting", "the widget is bent", stepFails, "Cleaning up"}, unknown, stepFails},
		"no error at all":              {log{"starting", "halfway"}, unknown, "halfway"},
	} {
		if got := diagnoseLines(t, c.log...); got.Cause != c.cause || got.Line != c.line {
			t.Errorf("%s: got %s, %q", name, got.Cause, got.Line)
		}
	}
}

func TestFamiliesOfLines(t *testing.T) {
	for cause, lines := range map[config.Cause][]string{
		config.Infrastructure: {
			"sbatch: error: Batch job submission failed: Unable to contact slurm controller (connect failure)",
			"slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 10:00 DUE TO PREEMPTION ***", "docker: toomanyrequests: slow down",
			"Get \"https://example.com/v2/\": net/http: TLS handshake timeout", "socket.gaierror: [Errno -3] Temporary failure in name resolution",
			"cp: error reading 'a': Input/output error", "NVRM: Xid (PCI:0000:1b:00): 79, pid=1", "RuntimeError: CUDA error: uncorrectable ECC error encountered",
			"salloc: error: Unable to allocate resources: Connection timed out",
			"RuntimeError: The memory capacity is unbalanced.", "ValueError: port 8000 is already in use",
		},
		config.BrokenRunner: {
			"rm: cannot remove 'logs/a': Permission denied", "sbatch: error: invalid partition specified: gpu",
			"Failed to initialize NVML: Driver/library version mismatch", "nvidia-container-cli: requirement error: unsatisfied condition: cuda>=13.0",
		},
		config.Workload: {
			"(Worker pid=7) ERROR 01-02 [core.py:1] AssertionError",
			"RuntimeError: shape '[2, 3]' is invalid for input of size 5", "NVRM: Xid (PCI:0000:1b:00): 31, pid=79",
			"[TensorRT-LLM][ERROR] Assertion failed: bad head size", "Memory access fault by GPU node-2", "run.sh: line 4: TP: unbound variable",
			"AttributeError: module 'errno' has no attribute 'ESTALE'", "[ERROR] URL https://example.com/v2/a/manifests/v9 returned error code: 404",
			"Error: expert parallelism is not supported here", "ValueError: ignoring the mask is not allowed",
			"ValueError: Free memory on device (78.6/79.2 GiB) on startup is less than desired GPU memory utilization (0.995, 78.8 GiB)",
			"RuntimeError: the prologue fusion failed", "exec /bin/bash: exec format error", "srun: error: More processors requested than permitted",
		},
		config.UnknownCause: {
			"curl: (7) Failed to connect to localhost port 8888: Connection refused", "503 Server Error: Service Unavailable for url: http://localhost:8000/v1",
			"RuntimeError: NCCL error: internal error", "ConnectionResetError: [Errno 104] Connection reset by peer", "UserWarning: CUDA error: none",
			"sbatch: error: QOSMaxNodePerJobLimit", "[ERROR] URL https://example.com/v2/a/manifests/v9 returned error code: 401",
			"NCCL WARN Call to posix_fallocate failed: No space left on device", "NCCL WARN Call to ibv_modify_qp failed with error Network is unreachable",
			"OSError: [Errno 28] No space left on device: '/dev/shm/kv'", "curl: (6) Could not resolve host: --data", "curl: (35) wrong version number",
		},
	} {
		for _, line := range lines {
			if got := diagnoseLines(t, line); got.Cause != cause || got.Line != line {
				t.Errorf("%q: got %s, %q; want %s", line, got.Cause, got.Line, cause)
			}
		}
	}
}

func TestOwnPatternsOverruleGuessesButNotANamedFault(t *testing.T) {
	own := []config.Signature{{Cause: config.Infrastructure, Pattern: regexp.MustCompile(`rack \d`)}}
	for log, want := range map[string]config.Cause{
		"RuntimeError: rack 4 is dark": config.Infrastructure, "WARNING rack 4 is dark": config.Infrastructure,
		"rack 4: CUDA out of memory": config.Workload, "rack 4 is dark\n" + serverUp + "\n" + died: config.UnknownCause,
	} {
		if got, err := diagnose.Log(strings.NewReader(log), own); err != nil || got.Cause != want {
			t.Errorf("%q: got %+v, %v", log, got, err)
		}
	}
}

func TestNotesReplaceTheLogsLineOnlyWithACause(t *testing.T) {
	fromLog := diagnoseLines(t, "ERROR: the widget is bent")
	if got := diagnose.WithNotes(fromLog, ci.Notes{Text: "Process completed with exit code 1."}, nil); got.Diagnosis != fromLog {
		t.Errorf("got %+v", got)
	}
	if got := diagnose.WithNotes(fromLog, ci.Notes{Text: "The runner lost communication with the server."}, nil); got.Cause != config.Infrastructure {
		t.Errorf("got %+v", got)
	}
}

func BenchmarkDiagnose(b *testing.B) {
	log := strings.Repeat("2026-01-01T00:00:00.1234567Z (Server pid=7) INFO 01-01 [loggers.py:1] Avg "+
		"prompt throughput: 81.2 tokens/s, Running: 4 reqs, GPU KV cache usage: 3%\n", 10_000)
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		if _, err := diagnose.Log(strings.NewReader(log), nil); err != nil {
			b.Fatal(err)
		}
	}
}
