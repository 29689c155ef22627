package store

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

func TestTheTurnStaysWithItsHolderUntilThatLeavesTheLine(t *testing.T) {
	for name, database := range map[string]func(testing.TB) string{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		t.Run(name, func(t *testing.T) {
			s := open(t, database(t))
			order := func(number int, branch string, inLine bool) {
				must(t, s.Accept(t.Context(), Delivery{Repo: someRepo, Number: number}))
				p, err := s.Load(t.Context(), someRepo.ID, number)
				must(t, err)
				p.Open, p.State.Merge.Request = true, merge.Request{Actor: "writer", At: time.Unix(int64(number), 0), Branch: branch, Queued: inLine}
				must(t, s.Save(t.Context(), p))
			}
			expect := func(want ...int) {
				t.Helper()
				if line, err := s.MergeQueue(t.Context(), someRepo, "main"); err != nil || !slices.Equal(line, want) {
					t.Errorf("the line is %v, want %v: %v", line, want, err)
				}
			}
			exec := func(statement string) {
				_, err := s.db.ExecContext(t.Context(), statement)
				must(t, err)
			}
			order(1, "main", false)
			order(2, "release", true)
			order(4, "main", true)
			order(3, "main", true)
			expect(3, 4)
			order(1, "main", true)
			expect(3, 1, 4)
			order(3, "main", false)
			expect(1, 4)
			exec(`UPDATE pulls SET failures = 20 WHERE number = 1`)
			expect(4)
			order(4, "main", false)
			expect()
		})
	}
}

func TestAMergeThatIsStoredLateIsNotTheLast(t *testing.T) {
	for name, database := range map[string]func(testing.TB) string{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		t.Run(name, func(t *testing.T) {
			s := open(t, database(t))
			for _, number := range []int{1, 3, 2} {
				must(t, s.Accept(t.Context(), Delivery{Repo: someRepo, Number: number}))
				p, err := s.Load(t.Context(), someRepo.ID, number)
				must(t, err)
				p.State.Merge.MergedTip = merge.Tip{Branch: "main", Commit: strconv.Itoa(number), At: time.Unix(int64(number), 0)}
				must(t, s.Save(t.Context(), p))
			}
			for branch, want := range map[string]string{"main": "3", "release": ""} {
				if last, err := s.LastMerge(t.Context(), someRepo, branch); err != nil || last.Commit != want {
					t.Errorf("%s has %+v: %v", branch, last, err)
				}
			}
		})
	}
}
