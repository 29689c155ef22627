package shell

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

const (
	// A real script takes a few thousand steps.
	maxStepsPerPoint  = 100_000
	maxStepsPerReview = 10_000_000
	bytesPerStep      = 16
	stepsPerKeptWord  = 32
	maxCallDepth      = 8
)

// Evaluator works out what a script launches, given the values of some variables. It runs nothing. If it cannot tell which
// branch is taken, it evaluates both, and a variable on which they disagree becomes unknown. Use one Evaluator for each review.
type Evaluator struct {
	steps int
	// The points of one script are evaluated in a row, so only the last syntax tree is kept.
	script     *Script
	statements []*syntax.Stmt
	library    map[string]*syntax.Stmt
}

// Run is what a script does for one point.
type Run struct {
	Launches []Launch
	// Faults are the mistakes in the commands that the script reaches.
	Faults []Fault
	// FailsAt is the line at which the script exits with an error, if it is certain to do so before any launch. Otherwise it is 0.
	FailsAt int
}

// Evaluate follows as much of a script as parses, with the given variables. library, which may be nil, returns
// the text of the files that the script sources, whose short functions are followed too. Past a limit, the Run is empty.
func (v *Evaluator) Evaluate(s *Script, library func() string, given map[string]Word) Run {
	v.steps += len(given)
	if v.steps > maxStepsPerReview || s.PastLimit {
		return Run{}
	}
	if v.script != s {
		v.script, v.statements, v.library = s, nil, nil
		if library != nil {
			v.readLibrary(library())
		}
		for statement, err := range syntax.NewParser().StmtsSeq(bytes.NewReader(s.masked)) {
			if err == nil {
				v.statements = append(v.statements, statement)
			}
		}
		v.steps += len(s.masked) / bytesPerStep
	}
	w := &walk{script: s, now: state{}, assigned: assignments{}, functions: map[string]*syntax.Stmt{}, library: v.library, launches: map[int]Launch{}}
	for name, word := range given {
		w.now[name] = variable{words: []Word{word}}
	}
	w.statements(v.statements)
	if len(w.launches) == 0 && w.now != nil { // another script may call a function that launches
		for _, name := range slices.Sorted(maps.Keys(w.functions)) {
			w.inSubshell(func() { w.callFunction(w.functions[name], []Word{unknownItems("@")}, nil) })
		}
	}
	v.steps += w.steps
	if w.steps > maxStepsPerPoint {
		return Run{}
	}
	if w.now == nil && len(w.launches) == 0 && !w.maySucceed {
		return Run{FailsAt: w.line}
	}
	launches := slices.SortedFunc(maps.Values(w.launches), func(a, b Launch) int { return a.Line - b.Line })
	return Run{Launches: launches, Faults: group.Unique(append(w.faults, group.FlatMap(launches, Launch.Faults)...), group.Self)}
}

// readLibrary parses the short functions of a library. The long ones do the benchmarking, which would only cost time.
func (v *Evaluator) readLibrary(library string) {
	const maxBytes = 1500
	v.library, v.steps = map[string]*syntax.Stmt{}, v.steps+len(library)/bytesPerStep
	for text := range strings.SplitAfterSeq(library, "\n}\n") {
		start := strings.LastIndex(text, "() {\n")
		if start < 0 || len(text)-start > maxBytes {
			continue
		}
		if file, err := syntax.NewParser().Parse(strings.NewReader(text[start+len("() "):]), ""); err == nil && len(file.Stmts) == 1 {
			v.library[text[strings.LastIndexAny(text[:start], " \n")+1:start]] = file.Stmts[0]
		}
	}
}

// walk is the evaluation of one script for one point.
type walk struct {
	script *Script
	now    state
	frame
	// assigned is like Script.assigned, without the branches that are not taken.
	assigned           assignments
	functions, library map[string]*syntax.Stmt
	launches           map[int]Launch // by line
	faults             []Fault
	steps, depth       int
	// line is that of the latest command outside any function. maySucceed is set once an `exit` may have given 0.
	line       int
	maySucceed bool
	// inInner is set in the text of a `bash -c` or `eval`. There, a ${NAME} in single quotes stands for a value that the outer shell put in.
	inInner bool
}

// frame belongs to the current call of a function.
type frame struct {
	// returned is the merged state of its `return` statements so far, and statuses are their results.
	returned state
	statuses []truth
	// shadowed holds the outer value of each local variable, or nil if it had none. The map is nil outside a function.
	shadowed map[string]*variable
}

// spend counts work, and reports whether the walk goes on.
func (w *walk) spend(steps int) bool {
	w.steps += steps
	return w.steps <= maxStepsPerPoint
}

func (w *walk) statements(list []*syntax.Stmt) truth {
	status := yes
	for _, statement := range list {
		status = w.statement(statement)
	}
	return status
}

// statement evaluates one statement, and returns whether it succeeds.
func (w *walk) statement(statement *syntax.Stmt) truth {
	if w.now == nil || !w.spend(1) {
		return maybe
	}
	if len(statement.Redirs) > 0 {
		w.redirect(statement)
	}
	if statement.Background {
		w.inSubshell(func() { w.command(statement.Cmd) })
		return yes
	}
	status := w.command(statement.Cmd)
	if statement.Negated {
		return status.not()
	}
	return status
}

func (w *walk) command(command syntax.Command) truth {
	switch command := command.(type) {
	case *syntax.CallExpr:
		return w.call(command)
	case *syntax.TestClause:
		return w.test(command.X)
	case *syntax.ArithmCmd:
		value, known := w.arithmetic(command.X)
		return truthOf(value != 0, known)
	case *syntax.LetClause:
		for _, expression := range command.Exprs {
			w.arithmetic(expression)
		}
	case *syntax.BinaryCmd:
		return w.pair(command)
	case *syntax.Block:
		return w.statements(command.Stmts)
	case *syntax.Subshell:
		w.inSubshell(func() { w.statements(command.Stmts) })
	case *syntax.TimeClause:
		if command.Stmt != nil {
			return w.statement(command.Stmt)
		}
	case *syntax.DeclClause:
		w.declare(command)
	case *syntax.IfClause:
		w.ifClause(command)
	case *syntax.CaseClause:
		w.caseItems(w.text(command.Word), command.Items)
	case *syntax.ForClause:
		w.forClause(command)
	case *syntax.WhileClause:
		w.loop(slices.Concat(command.Cond, command.Do))
	case *syntax.FuncDecl:
		if command.Name != nil && command.Body != nil {
			w.functions[command.Name.Value] = command.Body
		}
	}
	return maybe
}

// branch evaluates the side that a condition selects. If the condition is unknown, it evaluates both and merges their states.
func (w *walk) branch(condition truth, then, otherwise func()) {
	switch condition {
	case yes:
		then()
	case no:
		otherwise()
	case maybe:
		other := w.fork()
		then()
		w.now, other = other, w.now
		otherwise()
		w.now = w.join(other, w.now)
	}
}

func (w *walk) inSubshell(evaluate func()) {
	outer, outerFrame := w.fork(), w.frame
	w.frame = frame{}
	evaluate()
	w.now, w.frame = outer, outerFrame
}

// pair evaluates `a && b`, `a || b` and pipelines.
func (w *walk) pair(command *syntax.BinaryCmd) truth {
	right := maybe
	evaluateRight := func() { right = w.statement(command.Y) }
	switch command.Op {
	case syntax.AndStmt:
		left := w.statement(command.X)
		w.branch(left, evaluateRight, func() {})
		return min(left, right)
	case syntax.OrStmt:
		left := w.statement(command.X)
		w.branch(left, func() {}, evaluateRight)
		return max(left, right)
	}
	w.inSubshell(func() { w.statement(command.X) })
	w.inSubshell(evaluateRight)
	return maybe
}

// ifClause handles `else` too: the parser gives it as a clause with no condition, which counts as true.
func (w *walk) ifClause(clause *syntax.IfClause) {
	if clause != nil && w.spend(1) {
		w.branch(w.statements(clause.Cond), func() { w.statements(clause.Then) }, func() { w.ifClause(clause.Else) })
	}
}

func (w *walk) caseItems(subject Word, items []*syntax.CaseItem) {
	if len(items) == 0 || !w.spend(1) {
		return
	}
	item, matches := items[0], no
	for _, pattern := range item.Patterns {
		matches = max(matches, w.matches(subject, pattern))
	}
	w.branch(matches, func() {
		w.statements(item.Stmts)
		if item.Op != syntax.Break { // `;&` and `;;&` may go on to any later item
			for _, later := range items[1:] {
				w.branch(maybe, func() { w.statements(later.Stmts) }, func() {})
			}
		}
	}, func() { w.caseItems(subject, items[1:]) })
}

func (w *walk) forClause(clause *syntax.ForClause) {
	switch header := clause.Loop.(type) {
	case *syntax.WordIter:
		w.setUnknown(header.Name.Value)
	case *syntax.CStyleLoop:
		w.arithmetic(header.Init)
		w.arithmetic(header.Post)
	}
	w.loop(clause.Do)
}

// loop evaluates a body twice. On the second pass, the variables that the first pass changed are unknown.
func (w *walk) loop(body []*syntax.Stmt) {
	for range 2 {
		w.branch(maybe, func() { w.statements(body) }, func() {})
	}
}
