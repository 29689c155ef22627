package diagnose

import "github.com/sweepgate/sweepgate/pkg/internal/format/config"

// family is a kind of log line. Its patterns are matched against the line in lower
// case, and each begins with three fixed characters that start a word.
type family struct {
	cause    config.Cause
	weight   weight
	marks    mark
	patterns []string
}

// The first family with a weight decides a line. Marks add up.
var families = []family{
	// The author's faults that could be mistaken for the cluster's.
	{cause: config.Workload, weight: specific, patterns: []string{
		`out of memory`, `outofmemory`, `oom[-_ ]?kill`, `out_of_memory`, `out-of-memory`, `hiperroroutofmemory`, `cudaerrormemoryallocation`, `std::bad_alloc`,
		`exceeded (job |step )?memory limit`, `hsa_status_error_(out_of_resources|memory|illegal|invalid|exception)`, `memory access fault by gpu`,
		`cublas_status_(alloc_failed|not_supported|invalid_value)`, `check_enough_kv_cache_memory`, `larger than the (available|maximum).*(kv cache|memory)`,
		`available memory for the cache blocks`, `not enough (gpu )?memory`, `increase .{0,4}(mem.fraction|gpu.memory.util)`,
		`cuda_error_(illegal|invalid_value|misaligned|assert)`, `illegal (memory access|instruction|address)`, `misaligned address`, `device-side assert`,
		`xid\b.{0,30}[ :](13|31|43)(,|$)`, `kernel image is (available|invalid)`, `invalid (configuration argument|device function)`,
		`out of resource: shared memory`, `undefined symbol`, `module named\b`, `unrecognized (argument|option|config|model)`,
		`unknown (argument|flag|option|(config )?field|config(uration)? (key|option)|quantization|model)`, `unexpected (keyword )?argument`,
		`extra inputs are not permitted`, `validation errors? for\b`, `invalid choice`, `error: argument -`, `arguments are required`, `such option\b`,
		`ambiguous option`, `manifest[ _]unknown`, `manifest for \S+ not found`, `manifests/\S+.*\b404\b`, `failed to resolve reference .*not found`,
		`image \S+ not found`, `tag \S+ not found`, `image tag .*does not exist`, `imagepullbackoff`, `errimage(never)?pull`, `invalidimagename`,
		`images could not be pulled`, `matching manifest for`, `invalid (image )?reference`, `repository does not exist`, `repositorynotfounderror`,
		`revisionnotfounderror`, `not a valid model identifier`, `reference is not a tree`, `not our ref`, `couldn't find remote ref`, `remote branch \S+ not found`,
		`pathspec .* did not match`, `patch (does not apply|failed)`, `hunks? (#\d+ )?failed`, `matching distribution found`, `resolutionimpossible`,
		`solution found when resolving`, `unbound variable`, `syntax error`, `bad substitution`, `unexpected eof while looking`, `fail: .*= *[\d.]+ *\(<`,
		`fail.*(below|<).*threshold`, `error.*(below|<).*threshold`, `eval.*(below|<).*threshold`, `score.*(below|<).*threshold`,
		`accuracy.*(below|<).*(threshold|minimum|required)`, `due to time limit`, `exceeded its time limit`, `maximum context length is`,
		`longer than the (model's context|maximum model)`, `required environment variables? (is|are) not set`, `parameter (null or )?not set`,
		`less than desired gpu memory utilization \((0\.9[89]|1)`, `duplicate gpu detected`, `exec format error`, `offline mode is enabled`,
		`more processors requested than permitted`, `count specification invalid`, `invalid numeric value`,
	}},
	// The job's own server refuses requests when the job overloads it.
	{weight: vague, patterns: []string{`too many requests.*(localhost|127\.0\.0\.1|0\.0\.0\.0)`, `http/1\.1" 429`}},
	// These sound like the network or a disk, but a setting is as likely: the size of /dev/shm, NCCL's interface, https for http, or a flag taken for a host.
	{weight: vague, patterns: []string{
		`nccl warn.*(shared memory|fallocate|ibv_modify_qp)`, `dev/shm.*space left`, `space left on device.*/dev/shm`, `wrong[ _]version[ _]number`,
		`could not resolve host(name)?:? +(:|-|[a-z]+$)`,
	}},
	// A request that Slurm or a registry always refuses. The job may be wrong, or the account may lack a permission.
	{weight: vague, patterns: []string{`qosmax\w+perjob`, `assocmax\w+perjob`, `manifests/\S+.*\b40[13]\b`}},
	// The runner's account, files, drivers and Slurm settings.
	{cause: config.BrokenRunner, weight: specific, patterns: []string{
		`eacces\b`, `eperm\b`, `permissionerror`, `errno 13\b`, `cannot (create|remove|open|access|touch|stat|move).*: (permission denied|operation not permitted)`,
		`unable to (create|unlink|write|open).*permission denied`, `could not (lock|open|create).*permission denied`,
		`failed to (create|remove|open|write).*permission denied`, `permission denied \(os error 13`, `insufficient permission for adding`, `dubious ownership`,
		`read-only file system`, `index\.lock.*file exists`, `invalid (generic resource|partition|account|qos|node name|feature specification)`,
		`requested (node|partition) configuration is not available`, `user's group not permitted`, `driver/library version mismatch`,
		`driver version is insufficient`, `unsupported display driver`, `couldn't communicate with the nvidia driver`, `could not select device driver`,
		`rock module is not loaded`, `srun: command not found`, `salloc: command not found`, `sbatch: command not found`, `squeue: command not found`,
		`enroot[\w-]*: command not found`, `docker: command not found`, `dpkg was interrupted`, `unsatisfied condition: (cuda|driver)`,
	}},
	// A machine that is lost, or whose GPU is.
	{cause: config.Infrastructure, weight: specific, marks: dying, patterns: []string{
		`node[ _]fail(ure)?\b`, `due to preemption`, `job \d+ (has been |was )?preempted`, `runner.*lost (communication|contact)`,
		`runner has received a shutdown signal`, `agent (was )?lost`, `node(notready|lost)\b`, `fallen off the bus`, `gpu is lost`, `gpu requires reset`,
		`unable to determine the device handle`, `xid\b.{0,30}[ :](48|6[1-4]|7[49]|9[245]|119|120|140|14[3-9]|154)\b`, `uncorrectable (ecc|nvlink|hardware|error)`,
		`ecc[ _]uncorrectable`, `uncontained (ecc )?error`, `double.bit ecc`, `nvlink.*(fatal error|link is down)`, `amdgpu.*(ras error|gpu reset|device lost)`,
	}},
	// Slurm.
	{cause: config.Infrastructure, weight: specific, patterns: []string{
		`socket timed out`, `unable to contact slurm controller`,
		`slurm\w*.*(connect(ion)? failure|zero bytes were|connection refused|temporarily unable|communication.* (failure|error)|unexpected message)`,
		`unable to confirm allocation`, `prolog(slurmctld)?\b.* (fail|hung)`, `joblaunchfailure`, `launch failed.*(requeued|communication|timed out)`,
		`job credential (expired|revoked|replayed)`, `invalid (job|authentication) credential`, `munge\b.*(code failed|credential)`, `protocol authentication error`,
		`required node not available`, `reqnodenotavail`, `nodes (are )?(still not ready|busy)`,
		`nodes? \S* ?(is |are |was )?(not responding|drained)`, `something is wrong with the boot`, `qosmax\w+`, `assocmax\w+`,
		`batch job submission failed: (resource temporarily|i/o error)`, `unable to create step.*(busy|temporarily|timed out)`, `error configuring interconnect`,
		`unable to allocate resources: .*(timed out|temporarily|busy|contact)`, `expired or invalid job`, `could not read slurm configuration`,
		`slurm_\w+ error: .*(timed out|unable|failure)`, `boot_fail\b`, `srun: error: .*(io error|unable to resolve|can't find an address)`,
	}},
	// Containers and their registries.
	{cause: config.Infrastructure, weight: specific, patterns: []string{
		`pyxis: +(failed to create container filesystem|mkdir|tar:)`, `enroot-(aufs2ovlfs|mksquashovlfs): failed`, `enroot.*could not acquire.* lock`,
		`squashfs error`, `failed to (read|find).*squashfs superblock`, `permission denied.*docker\.sock`, `docker\.sock.*permission denied`,
		`cannot connect to the docker daemon`, `container name .* already in use`, `nvidia-container-cli: (initialization|device|detection) error`,
		`toomanyrequests`, `too many requests`, `pull rate limit`, `rate limit (exceeded|reached)`, `http( error)? 429\b`,
		`failed to (register layer|extract layer)`, `error pulling image.*(eof|reset|timeout)`, `pod\b.*\b(stayed|remained|stuck|never left)\b.*\bpending\b`,
		`pod\b.*\b(timed out|still)\b.*\bpending\b.*\b(after|for|timeout|giving up)\b`, `timed? ?out.*\bpod\b.*\bpending\b`, `node was low on resource: ephemeral`,
		`failedscheduling`, `pod has been in pending state`,
	}},
	// The network.
	{cause: config.Infrastructure, weight: specific, patterns: []string{
		`could not resolve (host|proxy)`, `unable to resolve host address`, `temporary failure (in name resolution|resolving)`, `name or service not known`,
		`nameresolutionerror`, `eai_again`, `getaddrinfo (enotfound|failed)`, `dns (error|lookup failed)`, `server misbehaving`, `network is unreachable`,
		`route to host`, `enetunreach`, `ehostunreach`, `etimedout`, `econnreset`, `socket hang up`, `tls handshake (timeout|eof)`,
		`gnutls(_handshake\(\) failed| recv error)`, `ssl_error_syscall`, `dial tcp.*(i/o timeout|no such host|timed out)`,
		`read tcp .*(connection reset|timed out|timeout)`, `net/http: request canceled`, `client\.timeout exceeded`, `stream error.*internal_error`,
		`curl: \((18|35|92)\)`, `rpc failed; (curl|http 5)`, `early eof`, `remote end hung up`, `unexpected disconnect while reading`,
		`httpsconnectionpool.*(timed out|max retries|connection)`,
		`unable to access .https://.*(timed out|connect|reset|error: 5\d\d)`, `failed to connect to \S+ port 443`, `cas service error`,
		`https://\S+.*(error|status)( code)?:? (429|50[0234])\b`, `server error.*for url.{0,3}https://`, `unexpected http status:? 5\d\d`,
		`failed to (download|fetch).*(timed out|timeout|reset|\b50[0234]\b)`, `failed to (create|finalize)artifact.*(timeout|\b50[0234]\b)`,
		`ssh: connect to host`, `kex_exchange_identification`,
		`curl: \((28|56)\).*(ssl|port 443|resolving|out of \d+ bytes)`,
		`registry.*(service unavailable|bad gateway|gateway time-?out|unexpected eof|connection reset|timed out|deadline exceeded)`,
		`incompleteread\(.*more expected`, `port_err\b`, `link (is|went) down`,
	}},
	// Package managers: another process holds the lock, or the mirror is not ready.
	{cause: config.Infrastructure, weight: specific, patterns: []string{
		`could not get lock /var`, `unable to (acquire the dpkg|lock (the administration )?directory)`, `dpkg .*locked by another process`, `hash sum mismatch`,
		`mirror sync in progress`, `connection failed \[ip:`, `cannot initiate the connection to`,
		`failed to download metadata for repo`, `condahttperror: http (000|5\d\d)`, `error sending request for url \(https://`,
	}},
	// Disks and shared file systems.
	{cause: config.Infrastructure, weight: specific, patterns: []string{
		`space left on device`, `enospc\b`, `disk quota exceeded`, `not enough (free )?disk space`, `stale (nfs )?file handle`, `estale\b`, `input/output error`,
		`remote i/o error`, `transport endpoint is not connected`, `transport endpoint shutdown`, `nfs: server \S+ not responding`, `mount\.nfs.*timed out`,
		`lustreerror`, `locks available`, `device or resource busy`, `ebusy\b`, `text file busy`, `structure needs cleaning`,
	}},
	// What the job before left behind, and GPUs that are not ready.
	{cause: config.Infrastructure, weight: specific, patterns: []string{
		`address already in use`, `eaddrinuse`, `port\b.{0,20}\d.{0,20}(not available|in use|occupied|already used)`,
		`port is (already )?(allocated|in use|used by)`, `gpus? still (draining|busy|in use|occupied)`, `free memory on device.*less than desired`,
		`memory capacity is unbalanced`, `occupied by other processes`, `vram.*(not (been )?(freed|released)|still in use)`, `busy or unavailable`,
		`system not yet initialized`, `fabric ?manager.*(not running|failed)`, `failed to initialize nvml: unknown`, `devices were found`,
	}},
	// A login script reads files that many images lack, and the job goes on.
	{weight: bare, patterns: []string{`profile\.d/\S+: no such file`}},
	// A script that is missing or cannot be run.
	{cause: config.Workload, weight: vague, patterns: []string{
		`sh: (no such file|not found|permission denied|cannot execute)`, `py: (no such file|not found|permission denied)`, `slurm: no such file`,
		`python[\d.]*: can't open file`, `cannot open \S+\.sh\b`, `can't open \S+\.sh\b`, `sbatch: error: unable to open file`, `execve\(\): .*no such file`,
		`bad interpreter`, `executable file not found`,
	}},
	// Code that does not compile or link.
	{cause: config.Workload, weight: vague, patterns: []string{
		`error:.*(not declared|undeclared|is undefined|no member|no matching function|static assertion|\.(h|hpp|cuh)'?:? (no such file|file not found))`,
		`cpp:[\d:]+ (fatal )?error`, `cuh[:(][\d:)]+ (fatal )?error`, `cu\([\d:)]+ error`, `cu:[\d:]+ (fatal )?error`, `hip:[\d:]+ (fatal )?error`,
		`errors? (detected in the compilation|generated when compiling)`,
		`compilation (terminated|failed|error)`, `could not compile`, `failed to compile`, `error\[e\d{4}\]`, `llvm error`, `nvcc fatal`, `ptxas.* (fatal|error)`,
		`undefined reference to`, `cannot find -l`, `collect2: error`, `cmake error`, `make(\[\d+\])?: \*\*\*`, `ninja: (build stopped|error)`,
		`command '.*(ninja|nvcc|hipcc|gcc|[gc]\+\+|clang|cmake).*(failed|non-zero)`,
	}},
	// Packages that do not exist, conflict or do not build.
	{cause: config.Workload, weight: vague, patterns: []string{
		`unable to locate package`, `has no installation candidate`, `unmet dependencies`, `held broken packages`, `version '.*' for '.*' was not found`,
		`could not find a version that satisfies`, `have conflicting dependencies`, `invalid requirement`, `requires a different python`, `not a supported wheel`,
		`could not open requirements file`, `externally-managed-environment`, `cannot uninstall`, `failed (building|to build) (\w+ )?(wheel|editable|\x60)`,
		`could not build wheels`, `metadata-generation-failed`, `subprocess-exited-with-error`, `npm err.* (eresolve|etarget|e404)`,
	}},
	// The end of a step.
	{weight: followOn, marks: stepFailed, patterns: []string{
		`process completed with exit code`, `the command exited with status`,
	}},
	// What follows any failure.
	{weight: followOn, marks: dying, patterns: []string{
		`srun: error: .*tasks? [\d,-]+: (exited|terminated|killed)`, `srun: (job step aborted|terminating|force terminated)`, `step \S+ on \S+ cancelled`,
		`job \S+ on \S+ cancelled`, `task_init\(\) failed`, `failed to invoke spank`, `died (before|during|unexpectedly)`,
		`exited (unexpectedly|before|prematurely)`, `process.* (exited|terminated) with (exit )?code`, `crashed with exit code`,
		`server.* (failed to (start|become)|did not (start|become)|never became|not ready after)`, `scheduler is dead`,
		`engine ?core.* (initialization failed|failed to start|encountered)`, `engine process failed to start`, `enginedeaderror`, `enginegenerateerror`,
		`workerproc.* (failed|hit an exception)`, `worker failed with error ''`, `scheduler hit an exception`, `childfailederror`, `received sigquit`,
		`see (the )?(root cause|stack trace)`, `executor worker returned error`, `mpi_abort was invoked`, `operation was canceled`, `keyboardinterrupt`,
		`result.* not found`, `no results? files?`, `results? files? (is |was |were )?missing`, `filenotfounderror.*result`, `failed before creating`, `run failed`,
	}},
	{weight: followOn, patterns: []string{
		`traceback \(most recent`, `exit(ed)? (with )?(code|status):? -?[1-9]`, `non-zero exit`, `connection (refused|closed by peer)`, `connect call failed`,
		`cannot connect to host`, `curl: \((7|22|52)\)`, `broken pipe`, `remote process exited`,
		`pyxis: (couldn't start|container start failed|child \d+ failed|printing|failed to import)`, `such file or directory.*\.sqsh`,
		`files were found with the provided path`, `cuda kernel errors might be`, `pip's dependency resolver`, `error: exception:$`,
	}},
	// Fatal, but the line does not say whose fault it is.
	{weight: vague, patterns: []string{
		`nccl (error|warn|timeout|communicator)`, `ncclsystemerror`, `ncclinternalerror`, `ncclunhandled`, `collective operation timeout`, `clients joined`,
		`too many (levels of symbolic|open files)`, `file name too long`, `runtimeerror: cancelled`, `bus error`,
		`filenotfounderror.*'/(mnt|nfs|lustre|scratch|data|raid|models|home|dev)`, `cuda gpus are available`, `hip gpus are available`,
		`cuda-capable device is detected`, `cuda (unknown error|driver initialization failed)`, `gatedrepoerror`,
	}},
	{weight: bare, patterns: []string{
		`connection reset by peer`, `connection timed out`,
	}},
	// Crashes, and what an engine says of settings that it cannot run.
	{cause: config.Workload, weight: vague, patterns: []string{
		`segmentation fault`, `segfault`, `sigsegv`, `sigabrt`, `core dumped`, `fatal python error`, `assertion\b.*failed`, `check failed`, `panicked at`,
		`cuda (error|failure|runtime error)`, `hip (error|failure)`, `cublas_status_`, `cudnn_status_`, `watchdog timeout`, `capture cuda graph failed`,
		`worker failed with error`, `size mismatch`, `shape mismatch`, `cannot import name`, `command not found`,
		`error\b.*(not supported|unsupported|does not support|not compatible|incompatible|not implemented|must be|` +
			`is required|requires|not divisible|invalid (value|config)|mutually exclusive|is not set|exceeds)`,
	}},
	// Errors that name no fault.
	{weight: bare, patterns: []string{
		`error(:|\]| \d| -)`, `fatal(:|\]| error)`, `fail(:|ed\b(:? [^0]|$|[.,;]))`, `timed out`, `permission denied`, `such file or directory`, `killed(\s|$)`,
		`aborted\b`, `unable to\b`, `could not\b`, `terminate called`,
	}},
	{weight: bare, marks: gaveUp, patterns: []string{
		`giving up`, `gave up`, `after \d+ (attempts|retries|tries)`, `all (\d+ )?(attempts|retries) (failed|exhausted)`, `retries (exhausted|exceeded)`,
	}},
	// After these lines the job cannot recover, whatever it prints next.
	{marks: dying, patterns: []string{
		`fail: .*= *[\d.]+ *\(<`, `oom[-_]kill event`, `due to time limit`, `memory access fault by gpu`, `illegal memory access`, `segmentation fault`,
		`core dumped`, `fatal python error`, `worker failed with error`,
	}},
	{marks: working, patterns: []string{
		`application startup complete`, `fired up and ready`, `server (is )?(now )?(ready|healthy|up)($|[.!,]| (after|on|at|in|and)\b)`,
		`workers (are )?(ready|healthy)($|[.!])`, `health check passed`, `starting (main )?benchmark`,
		`running (the )?(benchmark|eval|lm.eval|generate_until|loglikelihood)`, `serving benchmark result`, `successful requests: +[1-9]`,
		`post /\S+ http/1\.1" 200`, `benchmark (completed?|finished)`,
	}},
	{marks: succeeded, patterns: []string{
		`succe(eded|ss)`, `downloaded\b`, `download complete`, `pull complete`, `imported\b`, `recovered\b`, `connected to\b`, `resolved\b`,
		`loading (model|weights|safetensors)`, `model loaded`, `starting (the )?server`, `has been allocated`, `granted job allocation`,
	}},
	{marks: tidying, patterns: []string{
		`clean`, `remov`, `delet`, `cancel`, `scancel`, `upload`, `kill`, `stop`, `shut`, `releas`, `relinquish`, `umount`, `unmount`,
	}},
	{marks: retrying, patterns: []string{
		`retrying`, `will retry`, `retry (in |#)?\d`, `trying (again|another|next|port)`, `before trying`,
	}},
	{marks: tolerated, patterns: []string{
		`falling back`, `ignoring\b`, `ignore \w+ error`, `ignored\)`, `continuing\b`, `non-fatal`, `skipping\b`, `using (the )?cached`,
	}},
	{marks: throttled, patterns: []string{`too many requests`, `rate limit (exceeded|reached)`, `http( error)? 429\b`}},
	{marks: notInIndex, patterns: []string{`could not find a version that satisfies`, `matching distribution found`, `unable to locate package`}},
	// Python's tracebacks.
	{marks: frame, patterns: []string{`file "[^"]+", line \d+`}},
	{marks: causedNext, patterns: []string{`above exception was the direct cause`}},
	{marks: handledBeforeNext, patterns: []string{`during handling of the above exception`}},
	{marks: ignoresNext, patterns: []string{`exception ignored (in|on|while)`}},
}
