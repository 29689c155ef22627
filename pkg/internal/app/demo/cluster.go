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

// jobTime is how long each job takes on the stand-in's clock.
const jobTime = 30 * time.Minute

// batch is a part of the workflow input `plan`.
type batch struct {
	Name string
	Jobs []plannedJob
}

type plannedJob struct {
	ID   string
	Eval bool
	Job  struct {
		Name, Runner string
		Concs        []int
	}
}

// cluster plays the workflow and the machines for one run.
type cluster struct {
	stage *Stage
	run   *githubtest.Run
	// waves are the jobs that have not ended, two at a time. The first wave is running.
	waves []batch
	// speed scales a point's numbers.
	speed func(matrix.Point) float64
}

// startRun starts the first jobs of the newest run, which must have been sent a plan.
func (s *Stage) startRun(speed func(matrix.Point) float64) *cluster {
	var sent struct {
		Canary  []plannedJob
		Batches []batch
	}
	runs := s.Repo.Runs()
	c := &cluster{stage: s, run: runs[len(runs)-1], speed: speed}
	zipped := standin.Must(gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(c.run.Inputs["plan"]))))
	standin.Must(0, json.NewDecoder(zipped).Decode(&sent))
	for _, one := range append([]batch{{"canary", sent.Canary}}, sent.Batches...) {
		for jobs := range slices.Chunk(one.Jobs, 2) {
			c.waves = append(c.waves, batch{one.Name, jobs})
		}
	}
	c.report("", jobTime/2)
	return c
}

// step ends the running jobs, and then starts the next or ends the run. A job that fails has lost its node.
func (c *cluster) step(conclusion string) {
	c.report(conclusion, jobTime)
	if c.waves = c.waves[1:]; len(c.waves) > 0 {
		c.report("", jobTime/2)
	} else {
		c.run.Finish(conclusion)
	}
}

// finish ends the run. The last wave has the given conclusion, and the others pass.
func (c *cluster) finish(conclusion string) {
	for len(c.waves) > 1 {
		c.step("success")
	}
	c.step(conclusion)
}

// report lets half a job's time pass, and tells how the running jobs stand.
func (c *cluster) report(conclusion string, ranFor time.Duration) {
	c.stage.Hub.Advance(jobTime / 2)
	for i, job := range c.waves[0].Jobs {
		if conclusion == "success" {
			c.run.Upload("bmk_"+job.ID, githubtest.Files{"rows.json": c.rowsOf(job)})
		}
		machine := fmt.Sprintf("%s-%02d", job.Job.Runner, i)
		c.run.Report(githubtest.Job{
			Name: c.waves[0].Name + " / " + job.ID + " " + job.Job.Name, Conclusion: conclusion, Runner: machine, Label: job.Job.Runner, Duration: ranFor,
			Log: "Loading weights\nsrun: error: Node failure on " + machine + "\nsrun: Job step aborted\n",
		})
	}
}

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
