package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/pflag"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"sweepgate": func() { os.Exit(Main()) }})
}

// Each script starts in a clone of the example repository, on the branch "change".
func TestScripts(t *testing.T) {
	params := testscript.Params{
		Dir: "testdata", RequireExplicitExec: true, Setup: cloneExample,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"replace": replace, "append": appendFile, "exits": exits},
	}
	if testing.Short() {
		params.Dir, params.Files = "", []string{"testdata/check.txtar", "testdata/plan.txtar"}
	}
	testscript.Run(t, params)
}

func cloneExample(env *testscript.Env) error {
	for _, name := range []string{"AUTHOR", "COMMITTER"} {
		env.Setenv("GIT_"+name+"_NAME", "Example")
		env.Setenv("GIT_"+name+"_EMAIL", "example@example.com")
	}
	env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	env.Setenv("GIT_EDITOR", "true")
	env.Setenv("MASTER", example.Master)
	env.Setenv("ODD", "\x1b[2J\u009b\u202e\r\n::stop")
	for path, content := range example.Files() {
		file := filepath.Join(env.WorkDir, "origin", path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)); err != nil {
			return err
		}
	}
	for _, command := range []string{"-C origin init -q -b trunk", "-C origin add -A",
		"-C origin commit -qm start", "clone -q origin clone", "-C clone switch -qc change"} {
		git := exec.CommandContext(context.Background(), "git", strings.Fields(command)...)
		git.Dir, git.Env = env.WorkDir, env.Vars
		if out, err := git.CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w: %s", command, err, out)
		}
	}
	env.Cd = filepath.Join(env.WorkDir, "clone")
	return nil
}

// replace FILE OLD NEW, in which \n is a newline.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	content, unescape := ts.ReadFile(args[0]), strings.NewReplacer(`\n`, "\n").Replace
	if !strings.Contains(content, unescape(args[1])) {
		ts.Fatalf("%s has no %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(content, unescape(args[1]), unescape(args[2]), 1)), 0o600))
}

// append FILE OTHER...
func appendFile(ts *testscript.TestScript, _ bool, args []string) {
	var content strings.Builder
	for _, file := range args {
		content.WriteString(ts.ReadFile(file))
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(content.String()), 0o600))
}

// exits CODE ARG... runs sweepgate.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("sweepgate", args[1:]...)); ok {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d", code)
	}
}

func TestDeployNamesOnlyVariablesThatServeReads(t *testing.T) {
	serve := newServe()
	known := serve.Long
	serve.Flags().VisitAll(func(flag *pflag.Flag) { known += " " + variableOf(flag.Name) })
	variable := regexp.MustCompile(`SWEEPGATE_[A-Z_]+`)
	for _, file := range []string{"compose.yaml", "kubernetes/deployment.yaml", "kubernetes/kustomization.yaml"} {
		text, err := os.ReadFile("../../deploy/" + file)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range variable.FindAllString(string(text), -1) {
			if !slices.Contains(variable.FindAllString(known, -1), name) {
				t.Errorf("%s names %s", file, name)
			}
		}
	}
}
