package launch

import (
	"bytes"
	"maps"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// A real script takes a few thousand steps.
	maxStepsOfPoint  = 100_000
	maxStepsOfReview = 10_000_000
	bytesPerStep     = 16
	stepsPerKeptWord = 32
	maxCallDepth     = 8
)

// Follower works out what scripts launch for given values of their variables. It
// runs nothing: where it cannot tell which branch is taken it follows both, and
// what they disagree on is not known. One Follower serves one review.
type Follower struct {
	steps int
	// A script's points come together, so only the last syntax tree is kept.
	script     *Script
	statements []*syntax.Stmt
}

// Spent reports whether the follower has done all the work that it may.
func (f *Follower) Spent() bool { return f.steps > maxStepsOfReview }

// Launches returns the engine's launches that the script reaches with the given
// variables. It returns none once the work is past a limit.
func (f *Follower) Launches(s *Script, e *Engine, given map[string]Word) []Launch {
	f.steps += len(given)
	if f.Spent() || s.PastLimit || s.Unparsed != nil {
		return nil
	}
	if f.script != s {
		file, err := syntax.NewParser().Parse(bytes.NewReader(s.standIn), "")
		if err != nil {
			return nil
		}
		f.script, f.statements = s, file.Stmts
		f.steps += len(s.standIn) / bytesPerStep
	}
	w := &walk{script: s, engine: e, now: state{}, assigned: assignments{}, functions: map[string]*syntax.Stmt{}, launches: map[int]Launch{}}
	for name, word := range given {
		w.now[name] = variable{words: []Word{word}}
	}
	w.statements(f.statements)
	f.steps += w.steps
	if w.steps > maxStepsOfPoint {
		return nil
	}
	return slices.SortedFunc(maps.Values(w.launches), func(a, b Launch) int { return a.Line - b.Line })
}

// walk is one way through a script, for one point.
type walk struct {
	script *Script
	engine *Engine
	now    state
	// returned joins the states in which the current function has returned.
	returned state
	// shadowed holds what the current function's local variables stand in front of, with
	// nil for one that was not set. It is nil outside a function.
	shadowed map[string]*variable
	// assigned holds only what the branches that may be taken assign.
	assigned     assignments
	functions    map[string]*syntax.Stmt
	launches     map[int]Launch // by line
	steps, depth int
}

// spend counts work, and reports whether the walk goes on.
func (w *walk) spend(steps int) bool {
	w.steps += steps
	return w.steps <= maxStepsOfPoint
}

func (w *walk) statements(list []*syntax.Stmt) truth {
	status := yes
	for _, statement := range list {
		status = w.statement(statement)
	}
	return status
}

// statement follows one statement, and returns whether it succeeds.
func (w *walk) statement(statement *syntax.Stmt) truth {
	if w.now == nil || !w.spend(1) {
		return unsure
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
	return unsure
}

// branch follows the side that a condition selects, or both.
func (w *walk) branch(condition truth, then, otherwise func()) {
	switch condition {
	case yes:
		then()
	case no:
		otherwise()
	case unsure:
		other := w.fork()
		then()
		w.now, other = other, w.now
		otherwise()
		w.now = w.join(other, w.now)
	}
}

func (w *walk) inSubshell(follow func()) {
	outer, returned, shadowed := w.fork(), w.returned, w.shadowed
	w.returned, w.shadowed = nil, nil
	follow()
	w.now, w.returned, w.shadowed = outer, returned, shadowed
}

// pair follows `a && b`, `a || b` and pipelines.
func (w *walk) pair(command *syntax.BinaryCmd) truth {
	right := unsure
	followRight := func() { right = w.statement(command.Y) }
	switch command.Op {
	case syntax.AndStmt:
		left := w.statement(command.X)
		w.branch(left, followRight, func() {})
		return min(left, right)
	case syntax.OrStmt:
		left := w.statement(command.X)
		w.branch(left, func() {}, followRight)
		return max(left, right)
	}
	w.inSubshell(func() { w.statement(command.X) })
	w.inSubshell(followRight)
	return unsure
}

// ifClause takes an `else` for a clause without a condition, which holds.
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
				w.branch(unsure, func() { w.statements(later.Stmts) }, func() {})
			}
		}
	}, func() { w.caseItems(subject, items[1:]) })
}

func (w *walk) forClause(clause *syntax.ForClause) {
	switch header := clause.Loop.(type) {
	case *syntax.WordIter:
		w.forget(header.Name.Value)
	case *syntax.CStyleLoop:
		w.arithmetic(header.Init)
		w.arithmetic(header.Post)
	}
	w.loop(clause.Do)
}

// loop follows a body twice, so that the second time does not know what the first changed.
func (w *walk) loop(body []*syntax.Stmt) {
	for range 2 {
		w.branch(unsure, func() { w.statements(body) }, func() {})
	}
}
