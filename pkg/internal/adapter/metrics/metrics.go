// Package metrics counts what the server does, for Prometheus.
package metrics

import (
	"context"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
)

// Metrics holds one server's metrics. It is safe for concurrent use.
type Metrics struct {
	registry          *prometheus.Registry
	deliveries, calls *prometheus.CounterVec
	quota             *prometheus.GaugeVec
	review            prometheus.Histogram
	catchUpFailures   prometheus.Counter
	byAction          map[string]prometheus.Counter
}

// New returns metrics that are all at zero.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	counter := func(name, help string) prometheus.CounterOpts { return prometheus.CounterOpts{Name: name, Help: help} }
	return &Metrics{
		registry:   registry,
		deliveries: add.NewCounterVec(counter("sweepgate_deliveries_total", "Webhook deliveries, by the status of the answer."), []string{"code"}),
		calls: add.NewCounterVec(counter("sweepgate_github_calls_total", "Calls to GitHub, by method and status; 0 is no answer."),
			[]string{"method", "code"}),
		catchUpFailures: add.NewCounter(counter("sweepgate_catch_up_failures_total", "Rounds of catching up that failed.")),
		quota: add.NewGaugeVec(prometheus.GaugeOpts{Name: "sweepgate_github_quota_remaining", Help: "Calls left this hour, as of the last answer."},
			[]string{"installation"}),
		review: add.NewHistogram(prometheus.HistogramOpts{
			Name: "sweepgate_review_seconds", Help: "Time from a delivery to the new review check that it called for.",
			Buckets: prometheus.ExponentialBuckets(0.25, 2, 12),
		}),
		byAction: map[string]prometheus.Counter{
			"dispatch": add.NewCounter(counter("sweepgate_sweeps_total", "Sweeps that were dispatched.")),
			"rerun":    add.NewCounter(counter("sweepgate_reruns_total", "Reruns, asked for or not.")),
			"cancel":   add.NewCounter(counter("sweepgate_sweeps_cancelled_total", "Runs that were cancelled.")),
			"keep":     add.NewCounter(counter("sweepgate_sweeps_kept_total", "Pushes that kept a running or green sweep.")),
		},
	}
}

// WatchQueue reads the backlog at each scrape. While that fails, its gauges are NaN.
func (m *Metrics) WatchQueue(backlog func(context.Context) (store.Backlog, error)) {
	gauge := func(name, help string, value func(store.Backlog) float64) {
		promauto.With(m.registry).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
			defer cancel()
			if now, err := backlog(ctx); err == nil {
				return value(now)
			}
			return math.NaN()
		})
	}
	gauge("sweepgate_queue_depth", "Pull requests with a delivery that is not processed yet.", func(b store.Backlog) float64 { return float64(b.Pulls) })
	gauge("sweepgate_queue_age_seconds", "Age of the oldest such delivery.", func(b store.Backlog) float64 { return b.Oldest.Seconds() })
	gauge("sweepgate_failing_pulls", "Open pull requests whose last three reconciles failed.", func(b store.Backlog) float64 { return float64(b.Failing) })
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// CountDeliveries wraps the webhook's handler.
func (m *Metrics) CountDeliveries(webhook http.Handler) http.Handler {
	return promhttp.InstrumentHandlerCounter(m.deliveries, webhook)
}

// Called counts a call to GitHub.
func (m *Metrics) Called(call github.Call) {
	m.calls.WithLabelValues(call.Method, strconv.Itoa(call.Status)).Inc()
	if call.Remaining >= 0 && call.Installation != 0 {
		m.quota.WithLabelValues(strconv.FormatInt(call.Installation, 10)).Set(float64(call.Remaining))
	}
}

// Reviewed counts a review that was posted this long after its delivery.
func (m *Metrics) Reviewed(after time.Duration) { m.review.Observe(after.Seconds()) }

// Recorded counts the action of an audit entry.
func (m *Metrics) Recorded(action string) {
	if counter, counted := m.byAction[action]; counted {
		counter.Inc()
	}
}

// CatchUpFailed counts a round.
func (m *Metrics) CatchUpFailed() { m.catchUpFailures.Inc() }
