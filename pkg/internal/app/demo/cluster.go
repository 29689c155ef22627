package demo

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
)

// tick is how far the stand-in's clock moves in one step. Every job takes a multiple of it.
const tick = 5 * time.Minute

var jobTimes = map[string]time.Duration{"h200": 4 * tick, "gb200": 15 * tick}

// plannedJob is a job of the workflow input `plan`, with its place in the schedule.
type plannedJob struct {
	ID   string
	Eval bool
	Job  struct {
		Name, Runner string
		Concs        []int
	}

	shown      githubtest.Job
	start, end time.Duration
}

// cluster plays the workflow and the machines for one run. Each runner label has two machines.
type cluster struct {
	stage *Stage
	run   *githubtest.Run
	jobs  []plannedJob
	// speed scales a point's numbers. With nodeDies, the job that ends last fails.
	speed        func(matrix.Point) float64
	nodeDies     bool
	elapsed, end time.Duration
}

// latestRun schedules the jobs of the newest run, which must have been sent a plan.
func (s *Stage) latestRun(speed func(matrix.Point) float64) *cluster {
	type batch struct {
		Name string
		Jobs []plannedJob
	}
	var sent struct {
		Canary  []plannedJob
		Batches []batch
	}
	runs := s.Repo.Runs()
	c := &cluster{stage: s, run: runs[len(runs)-1], speed: speed}
	zipped := standin.Must(gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(c.run.Inputs["plan"]))))
	standin.Must(0, json.NewDecoder(zipped).Decode(&sent))
	freeAt, canaryEnd := map[string]time.Duration{}, time.Duration(0)
	for _, one := range append([]batch{{"canary", sent.Canary}}, sent.Batches...) {
		for _, job := range one.Jobs {
			machine := fmt.Sprintf("%s-%02d", job.Job.Runner, len(c.jobs)%2)
			job.shown = githubtest.Job{Name: one.Name + " / " + job.ID + " " + job.Job.Name, Runner: machine, Label: job.Job.Runner}
			job.start = max(freeAt[machine], canaryEnd)
			job.end = job.start + jobTimes[job.Job.Runner]
			c.jobs, freeAt[machine], c.end = append(c.jobs, job), job.end, max(c.end, job.end)
		}
		if one.Name == "canary" {
			canaryEnd = c.end
		}
	}
	return c
}

// work moves the clock on by some ticks, or to the end of the run. It reports whether the run has ended.
func (c *cluster) work(ticks int) bool {
	for range ticks {
		conclusion := "success"
		for _, job := range c.jobs {
			switch {
			case job.start == c.elapsed:
			case job.end != c.elapsed:
				continue
			case c.nodeDies && job.end == c.end && conclusion == "success":
				conclusion, job.shown.Conclusion = "failure", "failure"
				job.shown.Log = "Loading weights\nsrun: error: Node failure on " + job.shown.Runner + "\nsrun: Job step aborted\n"
			default:
				job.shown.Conclusion = "success"
				c.run.Upload("bmk_"+job.ID, githubtest.Files{"rows.json": c.rowsOf(job)})
			}
			job.shown.Duration = c.elapsed - job.start
			c.run.Report(job.shown)
		}
		if c.elapsed == c.end {
			c.run.Finish(conclusion)
			return true
		}
		c.elapsed += tick
		c.stage.Hub.Advance(tick)
	}
	return false
}

func (c *cluster) finish() { c.work(int(c.end/tick) + 1) }

func (c *cluster) rowsOf(job plannedJob) string {
	if job.Eval {
		return fmt.Sprintf(`[{"conc": %d, "task": "gsm8k", "score": 0.951}]`, job.Job.Concs[0])
	}
	return example.Rows(c.stage.Repo.File(c.run.Inputs["ref"], example.Master), func(point matrix.Point) float64 {
		if !slices.Contains(job.Job.Concs, point.Conc) || (matrix.Job{Row: point.Row, Concs: job.Job.Concs}).Name() != job.Job.Name {
			return 0
		}
		return c.speed(point)
	}, example.SingleNode, example.MultiNode)
}
