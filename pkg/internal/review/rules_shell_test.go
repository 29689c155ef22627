package review_test

import (
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

func launchScript(text string) files { return files{example.Script: text} }

func TestShellBroken(t *testing.T) {
	const sources = "source \"$(dirname \"$0\")/../bench_lib.sh\"\n"
	library := files{"benchmarks/bench_lib.sh": `measure() {
  while [[ $# -gt 0 ]]; do
    case $1 in
      --port|--extra) value="$2"; shift 2 ;;
      --chat|--seed=*) shift ;;
      *) echo "Unknown: $1"; return 1 ;;
    esac
  done
}
relay() { while true; do case "$1" in --port) shift 2 ;; *) rest+=("$1"); shift ;; esac; done; }
`}
	at := func(place string) []string { return []string{"warning shell-broken " + place} }
	checkRules(t, []string{"shell-broken", "input-limit"}, []scenario{
		{"an open if", nil, launchScript("echo\nif true; then\n"), at("2: does not parse")},
		{"a launcher", nil, files{"runners/job.slurm": "fi\n"}, at("1: does not parse")},
		{"elsewhere", nil, files{"utils/a.sh": "fi\n", "benchmarks/deprecated/a.sh": "fi\n"}, nil},
		{"a conflict", nil, launchScript(strings.Repeat("<", 7) + " ours\n"), nil},
		{"a launcher past the limit", nil, files{"runners/a.sh": strings.Repeat("echo\n", 60000)}, nil},
		{"keys of an array", nil, launchScript("declare -A M=(\n [1024:4:false]=1\n)\necho ${M[$A:$B]}\n"), nil},
		{"a fault after such keys", nil, launchScript("declare -A M=([1:4:false]=1)\n--x\n"), at("2: `--x`")},
		{"sed fills a template in", nil, launchScript("sed \"s|port={PORT}|port=$PORT|\" a\n"), nil},
		{"a lost backslash", nil, launchScript("serve --a\n  --b \\\n  --c\n"), at("2: `--b` would be run")},
		{"a comment in a command", nil, launchScript("serve \\\n  # --a \\\n  --b\n"), at("3: `--b`")},
		{"a blank after the backslash", nil, launchScript("serve --a \\ \n  --b\n"), at("1: White space")},
		{"a comment after the backslash", nil, launchScript("serve --a \\ # why\n  b\n"), at("1: White space")},
		{"a backslash before an assignment", nil, launchScript("vllm serve m \\\n  --a >log \\\nPID=$!\n"), at("2: makes `PID=$!` an argument")},
		{"a backslash before a command", nil, launchScript("run_client --a 1 \\\nrun_eval --b\n"), at("1: makes `run_eval` an argument")},
		{"commands and values as arguments", nil, launchScript("env -i \\\nA=1 \\\nvllm serve m --parser \\\n  deepseek_r\nsrun -n 1 \\\necho\n"), nil},
		{"CRLF", nil, launchScript("# a\r\nserve \\\r\n  --a\r\n"), at("2: `CRLF`")},
		{"CRLF after a comment", nil, launchScript("serve # a\r\n"), nil},
		{"CRLF at base too", launchScript("a\r\n"), launchScript("b\r\na\r\n"), nil},
		{"harmless backslashes", nil, launchScript("ls a\\ b \\\\ \n# c \\ \ncat <<E\nd \\ \n--e\nE\n"), nil},
		{"braces", nil, launchScript("echo\nserve --tp={TP}\n"), at("2: `TP`")},
		{"braces in an assignment", nil, launchScript("export A=\"{PORT}\"\n"), at("1: `PORT`")},
		{"braces that are meant", nil, launchScript("a --x=${TP} '--y={TP}' --z={1,2}\npython3 -c \"print(f'a={TP}')\"\n"), nil},
		{"a missing library", nil, launchScript(sources), at("1: `benchmarks/bench_lib.sh`")},
		{"through a variable", nil, launchScript("D=\"$(cd \"$(dirname \"${BASH_SOURCE[0]}\")/..\" && pwd)\"\n. \"$D/x.sh\"\n"), at("2: `benchmarks/x.sh`")},
		{"optional and foreign files", nil, launchScript("D=$(dirname $0)\nif [ -f \"$D/x.sh\" ]; then . \"$D/x.sh\"; fi\n. /etc/profile\n. $HOME/y.sh\n"), nil},
		{"moved from its library", over(library, launchScript(sources)), files{example.Script: deleted, "benchmarks/single_node/a/heron_fp8_h200.sh": sources},
			at("1: `benchmarks/single_node/bench_lib.sh`")},
		{"a rejected flag", library, launchScript(sources + "measure --port 1 --chats\n"), at("2: rejects `--chats`")},
		{"accepted flags", library, launchScript(sources + "measure --extra --x --chat --seed=1 $MORE\nrelay --y\n"), nil},
		{"an old fault", launchScript("--a\n"), launchScript("echo\n--a\n--b\n"), at("3: `--b`")},
		{"a repair", launchScript("fi\n--a\n"), launchScript("--a\n"), nil},
	})
}

func TestRowIgnored(t *testing.T) {
	const inner = "benchmarks/single_node/common.sh"
	const wrapper = "exec \"$(dirname \"$0\")/common.sh\" \"$@\"\n"
	row := func(setting string) files {
		return files{master: edit("{ tp: 8, conc-list", "{ tp: 8, "+setting+", conc-list")}
	}
	ignored := func(says string) []string { return []string{"warning row-ignored 15: " + says} }
	checkRules(t, []string{"row-ignored"}, []scenario{
		{"ep", nil, row("ep: 8"), ignored("`$EP_SIZE`")},
		{"dp-attn", nil, row("dp-attn: true"), ignored("`$DP_ATTENTION`")},
		{"spec-decoding", nil, row("spec-decoding: mtp"), ignored("`$SPEC_DECODING`")},
		{"a default", nil, row("ep: 1"), nil},
		{"only listed", launchScript("check_env_vars EP_SIZE\n# $EP_SIZE\nvllm serve m -tp 8\n"), row("ep: 8"), ignored("`ep`")},
		{"read", launchScript("if (( EP_SIZE > 1 )); then vllm serve m -tp 8 -ep; fi\n"), row("ep: 8"), nil},
		{"a flag", launchScript("sglang serve --tp 8 --moe-a2a-backend deepep\n"), row("ep: 8"), nil},
		{"an options file", launchScript("cat >c <<E\nspeculative_config: {}\nE\ntrtllm-serve m --tp_size 8 --config c\n"), row("spec-decoding: mtp"), nil},
		{"vLLM's options file", launchScript("cat >c <<E\nenable-expert-parallel: true\nE\nvllm serve m -tp 8 --config c\n"), row("ep: 8"), nil},
		{"a script that starts nothing", launchScript("# empty\n"), row("ep: 8"), nil},
		{"a wrapper", files{example.Script: wrapper, inner: "vllm serve m -tp 8 --mtp\n"}, row("spec-decoding: mtp"), nil},
		{"a wrapper of one that ignores it", files{example.Script: wrapper, inner: "vllm serve m -tp 8\n" + wrapper}, row("ep: 8"), ignored("`ep`")},
		{"the library's read", files{example.Script: ". $(dirname $0)/a_lib.sh\nvllm serve m -tp 8\n", "benchmarks/single_node/a_lib.sh": "echo $EP_SIZE\n"},
			row("ep: 8"), ignored("`ep`")},
		{"the script stops reading", over(row("ep: 8"), launchScript("vllm serve m -tp 8 -ep\n")), launchScript("vllm serve m -tp 8\n"), ignored("`ep`")},
		{"an old fault", row("ep: 8"), files{master: strings.Replace(row("ep: 8")[master], "v0.20.0", "v0.21.0", 1)}, nil},
		{"an old fault under a new key", row("ep: 8"), files{master: strings.Replace(row("ep: 8")[master], single, single+"-b", 1)}, nil},
	})
}

func TestWhatPatchesTheEngine(t *testing.T) {
	const edits = "p.write_text(p.read_text().replace('a', 'b'))\n"
	patched := []string{"warning engine-patch 2"}
	checkRules(t, []string{"engine-patch"}, []scenario{
		{"Python finds the module", nil, launchScript("echo\npython3 - <<'E'\np = Path(vllm.__file__).parent / 'a'\n" + edits + "E\n"), patched},
		{"Python in the image's checkout", nil, launchScript("F=/sgl-workspace/sglang/a.py\n$PY - \"$F\" <<'E'\n" + edits + "E\n"), patched},
		{"through functions", nil, launchScript("at() { python3 -c \"import $1; print($1.__file__)\"; }; ed() { python3 - $1; }; F=$(at vllm.a)\ned $F <<'E'\n" +
			edits + "E\n"), patched},
		{"sed on a module that was looked up", nil, launchScript("D=$(python3 -c 'import sglang; print(sglang.__path__[0])')\nsed -i s/a/b/ $D/a.py\n"), patched},
		{"Python edits something else", nil, launchScript("python3 - <<'E'\np = Path(lm_eval.__file__)\n" + edits +
			"E\npython3 -c 'import vllm; open(\"log\", \"w\").write(vllm.__file__)'\n"), nil},
		{"an install from a repository", nil, launchScript("echo\nuv pip install git+https://example.com/a/vllm.git@fix\n"), patched},
		{"an install from a checkout", nil, launchScript("cd /tmp/sglang\npython3 -m pip install -e python\n"), patched},
		{"an install from a clone", nil, launchScript("git clone https://example.com/a/vllm.git $D\n(cd $D; pip install .)\n"), patched},
		{"other installs", nil, launchScript("pip install sglang-router pandas\ncd tool\npip install -e .\n"), nil},
		{"places that only bear its name", nil,
			launchScript("pip install --cache-dir /cache/vllm pandas\nserve | tee /vllm-workspace/vllm.log\n" +
				"tar --exclude=.git -cf a.tar -C /x/site-packages/vllm .\n"), nil},
		{"a copy within its folder", nil, launchScript("cd /x/site-packages/vllm\ncp /w/a.py envs.py\n"), patched},
		{"a download into it", nil, launchScript("echo\ncurl -L https://example.com/a.py -o /x/site-packages/vllm/a.py\n"), patched},
		{"an archive into it", nil, launchScript("echo\ntar -xzf a.tgz -C /x/site-packages/vllm\n"), patched},
		{"the folder before the mode", nil, launchScript("echo\ntar -C /x/site-packages/vllm -xf a.tar\n"), patched},
		{"sed through find", nil, launchScript("echo\nfind /x/site-packages/vllm -name '*.py' -exec sed -i s/a/b/ {} +\n"), patched},
		{"another commit in the image's checkout", nil, launchScript("git checkout a\ngit -C /sgl-workspace/sglang cherry-pick b\n"), patched},
		{"a look from a subshell", nil, launchScript("(cd /sgl-workspace/sglang && git log -1)\nsed -i s/a/b/ c.yaml\ngit checkout a\n"), nil},
		{"renamed and edited", launchScript("git apply a\n"), files{example.Script: deleted, "benchmarks/new.sh": "git apply a\ngit apply b\n"}, patched},
		{"dry runs", nil, launchScript("git apply --check x\npatch --dry-run -p1 <x\nA=(-p1 --dry-run)\npatch -p1 \"${A[@]}\" <x\n"), nil},
		{"a backup", nil, launchScript("F=/x/site-packages/vllm/a.py\ncp $F $F.orig\ncp $F /tmp/a.py\n"), nil},
		{"the launcher's patch", nil, files{"benchmarks/a.patch": "+++ b/src/srtctl/vllm.py\n", example.Script: "git -C srt-slurm apply a.patch\n"}, nil},
		{"the engine's patch beside the recipes", nil, files{"benchmarks/srt-slurm-recipes/a.patch": "+++ b/vllm/a.py\n"}, []string{"warning engine-patch 1"}},
	})
}
