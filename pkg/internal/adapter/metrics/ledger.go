package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ledger"
)

// WatchLedger reads the ledger at each scrape. While that fails, its gauges are left out.
func (m *Metrics) WatchLedger(read func(context.Context) (ledger.Report, error)) {
	m.registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		report, err := read(ctx)
		gauge := func(name, help, runner string, value ledger.Amount) {
			if err == nil {
				out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, []string{"runner"}, nil), prometheus.GaugeValue, float64(value), runner)
			}
		}
		for _, row := range report.Usage.ByRunner {
			gauge("sweepgate_gpu_hours_spent", "GPU-hours of the last seven days.", row.Name, row.Spent)
			gauge("sweepgate_gpu_hours_failed_or_cancelled", "The part of them that went to failed or cancelled jobs.", row.Name, row.FailedOrCancelled)
			gauge("sweepgate_gpu_hours_estimated", "The part of them that is an estimate.", row.Name, row.Estimated)
			gauge("sweepgate_gpu_hours_saved", "GPU-hours saved in the last seven days by keeping measurements.", row.Name, row.Saved)
		}
		for _, runner := range report.Runners {
			gauge("sweepgate_gpus_held", "GPUs of the jobs that are running.", runner.Name, runner.Held.GPUs)
			gauge("sweepgate_gpus_queued", "GPUs of the jobs that have not started.", runner.Name, runner.Queued.GPUs)
		}
	}))
}
