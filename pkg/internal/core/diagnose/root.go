package diagnose

import (
	"cmp"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

const (
	// A job has recovered from a cluster fault if it prints this many ordinary lines afterwards, and shows no sign of dying.
	linesToRecover = 30
	// After an exception, other ranks go on printing for longer.
	linesToRecoverException = 200
	// A retry further from an error than this is about something else.
	linesToRetry = 5
)

// rootSearch follows a log to the failure that the others came from.
type rootSearch struct {
	extra []config.Signature
	// root is the most likely cause that the job has not recovered from.
	root logLine
	// ending is the first followOn line.
	ending logLine
	// retried is the error that the job is retrying, and retries counts the tries.
	retried logLine
	retries int
	// swallowed is a workload error in a step that passed anyway.
	swallowed logLine
	// remark and last are quoted if there is nothing better.
	remark, last logLine
	// quiet counts the ordinary lines since the last trouble.
	quiet int
	// tidying is set once a dying job has begun to clean up.
	dying, tidying bool
	// serving is set once the job's own server is up.
	serving bool
	// stepFailed is set once a step has failed, and resumed if the work went on after that.
	stepFailed, resumed bool

	traceback
}

// traceback is where the search stands in Python's report of an exception.
type traceback struct {
	// thrown is the last exception. before is the root from before that exception.
	thrown, before logLine
	// link says how the next exception relates to the last.
	link       mark
	afterFrame bool
}

func (s *rootSearch) read(raw string) {
	text := printedText(raw)
	if strings.HasPrefix(text, "##[group]Run ") {
		s.startStep()
		return
	}
	if text == "" || text == "##[endgroup]" {
		return
	}
	line := classify(text, s.extra)
	if !s.stepFailed {
		s.last = line
	}
	mayBeOwnServer := s.serving && line.has(throttled) && !line.own && !strings.Contains(text, "https://")
	mayBeNetwork := line.has(notInIndex) && !line.own && s.remark.cause == config.Infrastructure
	if mayBeOwnServer && line.blamesCluster() || mayBeNetwork {
		line.cause, line.weight = config.UnknownCause, vague
	}
	isSource := s.afterFrame && (!line.exception || strings.Contains(text, "raise ") || strings.Contains(text, "except "))
	s.afterFrame = line.has(frame)
	namesFault := line.own || line.weight == specific && line.cause == config.Workload
	switch {
	case line.has(causedNext | handledBeforeNext | ignoresNext):
		s.link = line.marks
	case line.has(stepFailed):
		s.failStep(line)
	case (isSource || line.has(frame)) && !namesFault:
		return // a traceback quotes code, which may mention any error
	case line.has(retrying) && !line.has(gaveUp) && !line.own && !line.thrownAlone():
		s.retry(line)
	case line.weight == ordinary:
		s.readOrdinary(line)
	case !line.own && (line.has(tolerated) && !line.thrownAlone() || line.isRemark()):
		s.remark = line
	case line.exception:
		s.throw(line)
	default:
		s.weigh(line)
	}
}

// throw weighs an exception. In a chain, the last exception counts, unless it only wraps the previous one.
func (s *rootSearch) throw(line logLine) {
	link, inner := s.link, s.thrown
	s.link = 0
	if link&ignoresNext != 0 {
		return
	}
	if link != 0 && inner.exists() {
		if s.root == inner {
			s.root = s.before
		}
		explains := inner.weight > line.weight && (link&causedNext != 0 || inner.cause == config.Workload && inner.weight == specific)
		if line.weight == followOn || explains && (line.weight < typed || inner.cause == config.Workload) {
			inner.marks |= line.marks
			line = inner
		}
	}
	s.thrown, s.before = line, s.root
	s.weigh(line)
}

func (s *rootSearch) weigh(line logLine) {
	if line.has(gaveUp) && s.root.weight <= bare && s.retried.exists() {
		s.root = s.retried
	}
	if line.weight == followOn {
		// Prefer the job's own message to a traceback's heading or an exit code.
		if !s.ending.exists() || line.has(dying) && !s.ending.has(dying) {
			s.ending = line
		}
	} else if s.replacesRoot(line) {
		s.root = line
	}
	s.quiet, s.dying = 0, s.dying || line.has(dying)
}

func (s *rootSearch) replacesRoot(line logLine) bool {
	root, isAuthors := s.root, line.cause == config.Workload
	switch {
	case s.stepFailed && !s.resumed:
		// Later steps tidy up, and fail in their own ways. They may also print the server's log.
		if root.weight <= bare {
			return isAuthors && line.weight >= typed || line.blamesCluster() && (line.own || line.has(dying))
		}
		return isAuthors && line.weight == specific && root.cause != config.Workload
	case line.blamesCluster() && s.dying && !line.has(dying) && (s.tidying || line.has(tidying)):
		return false
	case line.cause == config.Infrastructure && line.has(tidying) && !line.has(dying) && root.exists() && s.quiet <= linesToRetry:
		return false // it cleans up after that error
	case root.weight <= bare:
		// Of bare errors the last before the end is the likeliest.
		return line.weight > bare || !root.exists() && !s.dying || !s.dying && s.quiet > linesToRetry
	case line.weight == bare:
		// The job went on for a while, and then failed at something else.
		return root.blamesCluster() && !root.exception && !s.dying && s.quiet > linesToRetry
	case root.blamesCluster() && line.blamesCluster():
		return outweighs(line.cause, root.cause) || !s.dying && line.has(dying)
	case root.blamesCluster():
		return line.weight >= typed || !s.dying && (isAuthors || !root.exception)
	case line.blamesCluster():
		// A crash can break ports, mounts and nodes. So a cluster fault after a crash is not the cause, and must not trigger a rerun.
		return false
	case line.weight != root.weight:
		return line.weight > root.weight
	}
	return line.exception && !s.dying && !outweighs(root.cause, line.cause)
}

func (s *rootSearch) readOrdinary(line logLine) {
	s.quiet++
	// Other ranks go on loading for a while after one has thrown.
	wentWell := line.has(succeeded) && !line.has(tidying) && !s.root.exception
	longAgo := s.quiet > linesToRecoverException || s.quiet > linesToRecover && !s.root.exception
	s.serving = s.serving || line.has(working)
	switch {
	case line.has(working) && s.stepFailed:
		s.resumed = true
	case line.has(working):
		s.markRecovered()
	case s.dying || s.stepFailed:
		s.tidying = s.tidying || line.has(tidying)
	case wentWell || longAgo || line.has(tolerated) && s.quiet <= linesToRetry:
		s.retried = logLine{}
		if s.root.blamesCluster() || s.root.weight == bare {
			s.markRecovered()
		}
	}
}

// markRecovered drops the errors so far. It keeps a workload error once the job is exiting: later healthy lines may come from another worker.
func (s *rootSearch) markRecovered() {
	if s.dying && s.root.weight > bare && !s.root.blamesCluster() {
		return
	}
	s.root, s.ending, s.retried, s.swallowed, s.remark = logLine{}, logLine{}, logLine{}, logLine{}, logLine{}
	s.dying, s.tidying, s.retries, s.traceback = false, false, 0, traceback{}
}

func (s *rootSearch) retry(line logLine) {
	if s.stepFailed {
		return
	}
	switch {
	case s.root.blamesCluster() && s.quiet <= linesToRetry:
		s.retried, s.root, s.ending, s.dying = s.root, logLine{}, logLine{}, false
	case line.weight > bare:
		s.retried = line
	default:
		return
	}
	s.remark, s.quiet = s.retried, 0
	s.retries++
}

func (s *rootSearch) startStep() {
	if s.stepFailed {
		return
	}
	swallowed := s.swallowed
	if s.root.cause == config.Workload {
		swallowed = s.root
	}
	s.markRecovered()
	s.swallowed, s.serving = swallowed, false
}

func (s *rootSearch) failStep(line logLine) {
	// A loop may announce a retry after its last try too.
	if !s.root.exists() && s.retries > 1 && s.quiet == 0 && !s.ending.exists() {
		s.root = s.retried
	}
	if s.resumed && s.root.blamesCluster() {
		s.root = logLine{} // the earlier step was allowed to fail
	}
	if line.own {
		s.weigh(line)
	}
	s.ending, s.stepFailed, s.resumed, s.dying = cmp.Or(s.ending, line), true, false, true
}

func (s *rootSearch) diagnosis() ci.Diagnosis {
	if s.root.weight <= bare && s.swallowed.exists() {
		s.root = s.swallowed
	}
	line, cause := s.root, s.root.cause
	if !line.exists() {
		line, cause = cmp.Or(s.ending, s.remark, s.last), config.UnknownCause
	}
	return ci.Diagnosis{Cause: cause, Line: excerpt(line.text, line.start, line.end), LogRead: true}
}
