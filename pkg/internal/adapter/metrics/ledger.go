package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ledger"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// WatchLedger reads the last week's runs at each scrape. While that fails, its gauges are left out.
func (m *Metrics) WatchLedger(now func() time.Time, runsSince func(context.Context, time.Time) ([]ledger.Run, error)) {
	m.registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		until := now()
		all, err := runsSince(ctx, until.Add(-ledger.Week))
		if err != nil {
			return
		}
		for _, runs := range group.By(all, func(run ledger.Run) string { return run.Repo.String() }) {
			gauge := func(name, help, runner string, value ledger.Amount) {
				described := prometheus.NewDesc(name, help, []string{"repository", "runner"}, nil)
				out <- prometheus.MustNewConstMetric(described, prometheus.GaugeValue, float64(value), runs[0].Repo.String(), runner)
			}
			for _, row := range ledger.Sum(runs, until.Add(-ledger.Week), until, until).ByRunner {
				gauge("sweepgate_gpu_hours_spent", "GPU-hours of the last seven days.", row.Name, row.Spent)
				gauge("sweepgate_gpu_hours_failed_or_cancelled", "The part of them that went to failed or cancelled jobs.", row.Name, row.FailedOrCancelled)
				gauge("sweepgate_gpu_hours_estimated", "The part of them that is an estimate.", row.Name, row.Estimated)
				gauge("sweepgate_gpu_hours_saved", "GPU-hours saved in the last seven days by keeping measurements.", row.Name, row.Saved)
			}
			for _, runner := range ledger.Runners(runs) {
				gauge("sweepgate_gpus_held", "GPUs of the jobs that are running.", runner.Name, runner.Held.GPUs)
				gauge("sweepgate_gpus_queued", "GPUs of the jobs that have not started.", runner.Name, runner.Queued.GPUs)
			}
		}
	}))
}
