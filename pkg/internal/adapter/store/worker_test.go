package store

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/queue"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

func TestADeliveryWakesAPostponedReconcile(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, database string) {
		s, begun := open(t, database), make(chan struct{}, 2)
		start(t, s, func(context.Context, *Pull) Outcome {
			begun <- struct{}{}
			return Outcome{Again: time.Hour, Postponed: true}
		})
		for range 2 {
			must(t, s.Accept(t.Context(), Delivery{Repo: someRepo, Number: 1}))
			<-begun
			for idle := false; !idle; time.Sleep(time.Millisecond) {
				var err error
				idle, err = s.Queue.Idle(t.Context())
				must(t, err)
			}
		}
	})
}

func TestACancelDoesNotWaitForBusyWorkers(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts the workers")
	}
	storetest.OnBoth(t, func(t *testing.T, database string) {
		s, ctx := open(t, database), t.Context()
		const running, waiting = 1, queue.Workers + 1
		for number := running; number <= waiting; number++ {
			must(t, s.Accept(ctx, Delivery{Repo: someRepo, Number: number}))
			p, err := s.Load(ctx, someRepo.ID, number)
			must(t, err)
			p.State.Sweep.Sweeps = []sweep.Sweep{{Progress: sweep.Progress{RunID: int64(number)}}}
			must(t, s.Save(ctx, p))
		}
		var busy atomic.Int64
		stopped := make(chan int, 2)
		start(t, s, func(work context.Context, p *Pull) Outcome {
			if p.OnlyStop {
				stopped <- p.Number
				return Outcome{}
			}
			work, cancel := p.Interruptible(work)
			defer cancel()
			defer context.AfterFunc(ctx, cancel)()
			busy.Add(1)
			<-work.Done()
			return Outcome{}
		})
		for busy.Load() < queue.Workers {
			time.Sleep(time.Millisecond)
		}
		for _, number := range []int{waiting, running} {
			must(t, s.Accept(ctx, Delivery{Repo: someRepo, Number: number, Event: &pull.Event{Kind: pull.Closed}}))
			if got := <-stopped; got != number {
				t.Errorf("%d was stopped, want %d", got, number)
			}
		}
	})
}

func TestAnOvertakenWorkerIsToldSo(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts the workers")
	}
	storetest.OnBoth(t, func(t *testing.T, database string) {
		s, held := open(t, database), make(chan error, 2)
		must(t, s.Accept(t.Context(), Delivery{Repo: someRepo, Number: 1}))
		start(t, s, func(ctx context.Context, p *Pull) Outcome {
			held <- s.CheckHeld(ctx, p)
			_, err := s.db.ExecContext(ctx, `UPDATE river_job SET attempt = attempt + 1`)
			<-ctx.Done()
			held <- cmp.Or(err, s.CheckHeld(context.WithoutCancel(ctx), p))
			return Outcome{}
		})
		if before, after := <-held, <-held; before != nil || !errors.Is(after, errTakenOver) {
			t.Errorf("before: %v; after: %v", before, after)
		}
	})
}
