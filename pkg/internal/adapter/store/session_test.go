package store

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

func TestATransactionEndsAtItsFirstError(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, database string) {
		s := open(t, database)
		for want, fail := range map[string]func(*session){
			"no_such_table": func(tx *session) { tx.exec(`DELETE FROM no_such_table`) },
			"no_such_name":  func(tx *session) { collect(tx, whole[int], `SELECT no_such_name FROM kept`) },
			"not a number":  func(tx *session) { collect(tx, whole[int], `SELECT value FROM kept`) },
			"taken":         func(tx *session) { tx.check(errTakenOver) },
		} {
			err := s.inTx(t.Context(), func(tx *session) {
				tx.exec(`INSERT INTO kept (name, value) VALUES ('before', 'not a number')`)
				fail(tx)
				tx.exec(`INSERT INTO kept (name, value) VALUES ('after', '')`)
				if tx.hasRows(`SELECT 1`) {
					t.Errorf("%s: a later read ran", want)
				}
				tx.run(func(context.Context) error { return ErrRecount })
				tx.check(ErrRecount)
			})
			db := s.session(t.Context())
			if left := db.hasRows(`SELECT 1 FROM kept`); left || db.Err() != nil || err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v; rows are left: %t, %v", want, err, left, db.Err())
			}
		}
	})
}

func TestAWorkerThatWasOvertakenSavesNothing(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, database string) {
		s, ctx := open(t, database), t.Context()
		must(t, s.Accept(ctx, Delivery{Repo: someRepo, Number: 1}))
		slow, err := s.Load(ctx, someRepo.ID, 1)
		must(t, err)
		fast := *slow
		must(t, s.Save(ctx, &fast, pull.AuditEntry{Action: "keep"}))
		slow.State.Sweep.Sweeps = []sweep.Sweep{{CorrelationID: "late"}}
		if err := s.Save(ctx, slow, pull.AuditEntry{Action: "dispatch"}); !errors.Is(err, errTakenOver) {
			t.Errorf("the late save gave %v", err)
		}
		if d, err := s.PullDetail(ctx, someRepo.ID, 1, ReportPart); err != nil || len(d.Audit) != 1 || len(d.State.Sweep.Sweeps) > 0 {
			t.Errorf("got %+v, %v", d, err)
		}
	})
}
