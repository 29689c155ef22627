package shell

import (
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var point = map[string]Word{"TP": {Text: "8"}, "CONC": {Text: "64"}, "DP_ATTENTION": {Text: "true"}}

// spell writes a launch's line, flags and variables. A value that is not known is "?".
func spell(l Launch) string {
	text := fmt.Sprint(l.Line, ":")
	add := func(name, value string, variable bool) {
		if variable {
			value = "?"
		}
		text += " " + name + "=" + value
	}
	for _, name := range slices.Sorted(maps.Keys(l.Flags)) {
		add(name, l.Flags[name].String(), l.Flags[name].Variable)
	}
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		add(name, l.Env[name].Text, l.Env[name].Variable)
	}
	if _, given := l.Flags["x"]; !given && l.MayHave("x") {
		text += " maybe x"
	}
	return text
}

func follow(script string) string {
	var texts []string
	for _, l := range new(Evaluator).Evaluate(ParseScript([]byte(script)), nil, point).Launches {
		texts = append(texts, spell(l))
	}
	return strings.Join(texts, "; ")
}

func TestEvaluation(t *testing.T) {
	for name, c := range map[string]struct{ script, want string }{
		"aliases": {`python3 -u -m sglang.launch_server --tensor-parallel-size=$TP --speculative-algo NEXTN`,
			"1: speculative-algorithm=EAGLE tp-size=8"},
		"no servers":            {"python3 -m sglang_router.launch_router --x\necho -m sglang.launch_server", ""},
		"a branch":              {`if [ "$DP_ATTENTION" = true ]; then A=(--dp "$TP"); else A=(--x); fi; sglang serve "${A[@]}"`, "1: dp-size=8"},
		"a branch not taken":    {`[[ $CONC -lt 8 ]] && A="--x"; sglang serve --a 1 $A`, "1: a=1"},
		"an unknown branch":     {`A=(--a 1); if probe; then A+=(--x); fi; sglang serve "${A[@]}"`, "1: a=1 maybe x"},
		"the same in a text":    {`A="--a 1"; probe || A+=" --x"; sglang serve $A`, "1: a=1 maybe x"},
		"branches that agree":   {`if probe; then A=1 B=1; else A=1 B=2; fi; sglang serve --a $A --b $B`, "1: a=1 b=?"},
		"a branch that exits":   {`A=1; if probe; then A=2; exit 1; fi; sglang serve --a $A`, "1: a=1"},
		"a subshell":            {`A=1; (A=2; exit); A=3 | cat; sglang serve --a $A`, "1: a=1"},
		"a launch in each":      {"if ((TP < 8)); then\nsglang serve --a\nelse\nsglang serve --b\nfi", "4: b=true"},
		"a command in an array": {"C=(\"$PY\" -m sglang.launch_server)\nC+=(--tp $TP)\necho \"${C[@]}\"\nenv E=1 \"${C[@]}\" &", "1: tp-size=8 E=1"},
		"a case":                {`case $CONC in 1|2) A=1;; 6?) A=2;; *) A=3;; esac; sglang serve --a $A`, "1: a=2"},
		"a default":             {`sglang serve --a ${A:-3} --b ${TP:-1} --c "${C:-}"`, "1: a=3 b=8 c=?"},
		"from outside":          {`sglang serve --a 1 $MORE`, "1: a=1 maybe x"},
		"a command's output":    {`A=$(probe); read -r B; sglang serve --a $A --b $B`, "1: a=? b=?"},
		"the environment":       {`export A=1 B=1 C=1; D=1; unset B; probe && C=2; E=$TP sglang serve`, "1: A=1 C=? E=8"},
		"a function":            {"f() { [ $1 = 8 ] || return; A=2; shift; }\ng() { sglang serve --a $A \"$@\"; }\nf $TP; g --b", "2: a=2 b=true"},
		"local variables": {`f() { local A=2 B; declare C=2; declare -g D=2; E=2$B; }; A=1 B=1 C=1; f; sglang serve --a $A --c $C --d $D --e $E`,
			"1: a=1 c=1 d=2 e=2"},
		"set for one call":        {"f() { sglang serve --a $A; }\nA=1; A=2 f; sglang serve --a $A", "1: a=2 A=2; 2: a=1"},
		"an array with keys":      {`declare -A M=([4]=y [1]=x); sglang serve --a ${M[1]} --b ${M[$TP]}`, "1: a=? b=?"},
		"an item removed":         {`A=(--x --a); unset 'A[0]'; sglang serve "${A[@]}"`, "1: maybe x"},
		"all in an unknown array": {`if probe; then A=(--x); else A=(--a); fi; sglang serve "${A[@]}"`, "1: maybe x"},
		"timed":                   {`A=1; time { A=2; }; time sglang serve --a $A`, "1: a=2"},
		"an unknown return":       {`f() { probe && return; A=2; }; A=1; f; sglang serve --a $A`, "1: a=?"},
		"a loop":                  {`A=1 B=1; while probe; do sglang serve --a $A --b $B; ((A++)); done`, "1: a=? b=1"},
		"an array, if any":        {`A=(--a) B=(); sglang serve ${A[@]+"${A[@]}"} ${B[@]+"${B[@]}"} ${TP:+--b $TP} --c ${#A[@]}`, "1: a=true b=8 c=1"},
		"JSON":                    {`sglang serve --a "{\"n\": $((CONC / 2))}"`, "1: a=n=32"},
		"endless calls":           {`f() { f; f; f; f; f; f; f; f; }; f; sglang serve`, ""},
		"a growing text":          {"A=abcdefgh\n" + strings.Repeat("A=$A$A\n", 100) + "sglang serve", ""},
		"a growing array":         {"A=(a)\n" + strings.Repeat("A+=(\"${A[@]}\")\n", 100) + "sglang serve", ""},
	} {
		if got := follow(c.script); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAnEvaluatorStopsAtItsLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("it follows a script to the limit")
	}
	var f Evaluator
	script := ParseScript([]byte(strings.Repeat("A=1\n", 20_000) + "sglang serve"))
	followed := 0
	for ; len(f.Evaluate(script, nil, point).Launches) > 0; followed++ {
		if followed > 1000 {
			t.Fatal("it goes on")
		}
	}
	if followed == 0 || f.steps <= maxStepsPerReview {
		t.Errorf("it stopped after %d points, and %d steps", followed, f.steps)
	}
}

func drawScript(t *rapid.T, depth int) (script string) {
	pick := func(texts ...string) string { return rapid.SampledFrom(texts).Draw(t, "") }
	number := func() string {
		return pick("$TP", "$CONC", "$N", "8", "${UNSET:-2}", "$((N * 2 > TP ? N % 3 : TP - 1))", "${#A[@]}")
	}
	test := func() string { return pick("", "! ") + number() + pick(" -gt ", " -le ", " = ", " != ") + number() }
	condition := func() string {
		return pick("[ "+test()+" ]", "[[ "+test()+pick(" && ", " || ")+test()+pick(" && ", " || ")+test()+" ]]", "! (( N >= "+number()+" ))", "[[ $CONC == 6* ]]",
			`[ -z "$S" ]`)
	}
	for range rapid.IntRange(1, 3).Draw(t, "") {
		simple := pick("N="+number(), "A+=(--"+pick("a", "b")+" "+number()+")", "A=()", `S+=" --c `+number()+`"`, "S=")
		switch kind := pick("simple", "list", "if", "case"); {
		case kind == "list":
			script += condition() + pick(" && ", " || ") + simple + pick("", " || N=5") + "\n"
		case kind == "if" && depth > 0:
			script += "if " + condition() + "; then\n" + drawScript(t, depth-1) + "elif " + condition() + "; then\n" + drawScript(t, depth-1) + "else\n" + simple +
				"\nfi\n"
		case kind == "case" && depth > 0:
			script += "case " + number() + " in 1|8)\n" + drawScript(t, depth-1) + ";; *) " + simple + ";; esac\n"
		default:
			script += simple + "\n"
		}
	}
	return script
}

func TestEvaluationAgreesWithBash(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("there is no bash")
	}
	rapid.Check(t, func(t *rapid.T) {
		script := "N=1 S= A=()\n" + drawScript(t, 2) + `sglang serve --n $N "${A[@]}" $S`
		bash := exec.CommandContext(t.Context(), "bash", "-c", "TP=8 CONC=64; unset UNSET; sglang() { echo \"$@\"; }\n"+script)
		out, err := bash.Output()
		if err != nil {
			t.Fatal(err)
		}
		want := spell(Launch{Line: strings.Count(script, "\n") + 1, Flags: SGLang.ParseFlags(Split(string(out)))})
		if got := follow(script); got != want {
			t.Fatalf("got %q, want %q for\n%s", got, want, script)
		}
	})
}

func FuzzEvaluator(f *testing.F) {
	f.Add("A=(--b)\nf() { local x=$1; [[ $TP -gt 1 && ! $1 == a* ]] || return; A+=(\"$@\"); }\nfor ((i=0;i<2;i++)); do f --c ${D:=1}; done\n" +
		"case $((CONC * 2)) in 8) exit;& \"$X\"*) let y++;; esac\nexport E=${A[1]}\nsglang serve ${A[@]+\"${A[*]}\"} &\n")
	f.Add("declare -A M=([8]=a [b c]=d)\ng() { local -x L P=1; declare -g G=$P; (local Q; exit); unset 'M[8]'; }\nP=2 g\n" +
		"time python3 -m sglang.launch_server --a ${M[$TP]:-1} \"${G:+--b}\"\n")
	f.Fuzz(func(t *testing.T, script string) {
		if first, second := follow(script), follow(script); first != second {
			t.Errorf("got %q, and then %q", first, second)
		}
	})
}
