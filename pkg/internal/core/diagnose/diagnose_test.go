package diagnose_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/diagnose"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

func TestDiagnose(t *testing.T) {
	for cause, lines := range map[config.Cause][]string{
		config.Infrastructure: {
			"srun: Node failure on n1", "write /tmp/x: no space left on device", "slurmstepd: error: pyxis: failed to create container filesystem",
			"enroot-aufs2ovlfs: failed to set capabilities: Operation not permitted", "permission denied while connecting to unix:///var/run/docker.sock",
			"fatal: Could not resolve host: example.com", "OSError: [Errno 98] Address already in use", "ERROR: GPUs still draining after 600s",
			"pod bench-0 stayed Pending", "Timed out waiting for pod bench-0: Pending", "The runner lost contact with the server",
			"srun: error: Application launch failed: Invalid job credential", "sbatch: error: Batch job submission failed: Protocol authentication error",
			"slurmstepd: error: Munge decode failed: Expired credential", "dpkg: error: dpkg frontend is locked by another process",
			"E: Unable to acquire the dpkg frontend lock (/var/lib/dpkg/lock-frontend), is another process using it?",
			"E: Failed to fetch http://example.com/Packages.xz  File has unexpected size (10 != 12). Mirror sync in progress?",
			"CondaHTTPError: HTTP 000 CONNECTION FAILED for url <https://example.com/repodata.json>",
			"RuntimeError: Worker failed with error '[Errno 116] Stale file handle', please check the stack trace above for the root cause",
		},
		config.BrokenRunner: {"Error: EACCES: permission denied, unlink '/runner/_work/x/results.json'", "E: dpkg was interrupted, you must manually run it"},
		config.Workload: {
			"torch.OutOfMemoryError: CUDA out of memory.", "HSA_STATUS_ERROR_OUT_OF_RESOURCES", "in _check_enough_kv_cache_memory", "CUDA_ERROR_ILLEGAL_ADDRESS",
			"vllm: error: unrecognized arguments: --fast", "ValidationError: {'x': ['Unknown field.']}", "manifest for vllm/a:v9 not found: manifest unknown",
			"FAIL: gsm8k 0.41 is below the threshold 0.85",
			"re.error: nothing to repeat at position 0", "[rank3]: binascii.Error: Incorrect padding", "torch._dynamo.exc.Unsupported: call_method on a tensor",
			"triton.runtime.errors.PTXASError: internal", "jinja2.exceptions.TemplateNotFound: chat.jinja",
			"RuntimeError: Worker failed with error 'expected 4 dims', please check the stack trace above", "WorkerProc hit an exception: KeyError: 'w13'",
			"run.sh: line 4: ./serve_b200.sh: No such file or directory", "sh: 1: ./serve.sh: not found", "bash: ./serve.sh: Permission denied",
			"python3: can't open file '/workspace/bench.py': [Errno 2] No such file or directory", "sbatch: error: Unable to open file job.slurm",
			"moe.cu(41): error: expected a type", "gemm.cpp:7:3: error: expected ';'", "a.c:1:10: fatal error: Python.h: No such file or directory",
			"/usr/bin/ld: cannot find -lcuda", "error: command '/usr/bin/g++' failed with exit code 1", "make[1]: *** [Makefile:9: all] Error 2",
			"subprocess.CalledProcessError: Command '['ninja', '-v']' returned non-zero exit status 1.",
			"E: Unable to locate package libnuma2", "ERROR: Failed building wheel for deep-ep", "error: externally-managed-environment",
			"ERROR: Could not find a version that satisfies the requirement wren==9",
		},
		config.UnknownCause: {
			"No result file", "srun: error: n1: task 0: Exited with exit code 1", "Server died before becoming ready", "pod bench-0 is Pending",
			"\x1b[36;1mgrep 'No space left on device' server.log\x1b[0m", "WARNING: load is below threshold, scaling down",
			"[INFO] uvicorn.error: Started server process", "logger.error(message)", "socket.error: timed out", "requests.exceptions.ReadTimeout: no answer",
			"RuntimeError: Worker failed with error 'NCCL error: unhandled system error'", "RuntimeError: Worker failed with error '', please check",
			"bash: /etc/profile.d/modules.sh: No such file or directory", "cat: server.log: No such file or directory", "0 errors generated.",
		},
	} {
		for _, line := range lines {
			got, err := diagnose.Log(strings.NewReader("start\r\n2026-01-01T00:00:00.1234567Z "+line+"\r\nexit 1"), nil)
			if err != nil || got.Cause != cause || cause != config.UnknownCause && got.Line != line {
				t.Errorf("%q: got %+v, %v; want %s", line, got, err, cause)
			}
		}
	}
}

func TestAWorkloadFailureOutweighsWhatFollowsFromIt(t *testing.T) {
	log := "Address already in use\n" + strings.Repeat("x", 100_000) + " CUDA out of memory " + strings.Repeat("y", 1000) + "\nsrun: Node failure\n"
	got, err := diagnose.Log(strings.NewReader(log), nil)
	if err != nil || got.Cause != config.Workload || !strings.Contains(got.Line, "CUDA out of memory") || len(got.Line) > 200 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func FuzzDiagnose(f *testing.F) {
	f.Add("2026-03-01T10:00:00.0Z ##[group]Run a\nTraceback (most recent call last):\n  File \"a.py\", line 1\n    raise X\nOSError: No space left on device\n" +
		"The above exception was the direct cause\nValueError: İ bad\nretrying in 5\n##[error]Process completed with exit code 1.\n")
	f.Add("\x1b_bk;t=1\x07\x1b[31mWARN\x1b[0m node failure " + strings.Repeat("é", 200) + " out of memory\r\ngiving up")
	f.Fuzz(func(t *testing.T, log string) {
		found, err := diagnose.Log(strings.NewReader(log), nil)
		if err != nil || !found.LogRead || found.Cause == "" || len(found.Line) > 180 || !utf8.ValidString(found.Line) {
			t.Errorf("got %+v and %v", found, err)
		}
	})
}

func TestAJobPastItsTimeLimitFailedForNoKnownCause(t *testing.T) {
	found := diagnose.WithNotes(ci.Diagnosis{Cause: config.Infrastructure}, ci.Notes{TimeLimit: "past the limit"}, nil)
	job := ci.Job{Conclusion: ci.Cancelled}.WithAnalysis(found)
	if !job.Failed() || job.Cause != config.UnknownCause || job.Line != "past the limit" {
		t.Errorf("%+v", job)
	}
}
