package results

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
)

// commonFields are those that artifacts and the dashboard spell alike.
type commonFields struct {
	Framework text   `json:"framework"`
	Precision text   `json:"precision"`
	ISL       number `json:"isl"`
	OSL       number `json:"osl"`
	Conc      number `json:"conc"`
	MultiNode flag   `json:"is_multinode"`

	PrefillWorkers     number `json:"prefill_num_workers"`
	PrefillTP          number `json:"prefill_tp"`
	PrefillEP          number `json:"prefill_ep"`
	PrefillPP          number `json:"prefill_pp"`
	PrefillDCP         number `json:"prefill_dcp_size"`
	PrefillPCP         number `json:"prefill_pcp_size"`
	PrefillDPAttention flag   `json:"prefill_dp_attention"`
	DecodeWorkers      number `json:"decode_num_workers"`
	DecodeTP           number `json:"decode_tp"`
	DecodeEP           number `json:"decode_ep"`
	DecodePP           number `json:"decode_pp"`
	DecodeDCP          number `json:"decode_dcp_size"`
	DecodePCP          number `json:"decode_pcp_size"`
	DecodeDPAttention  flag   `json:"decode_dp_attention"`
}

func (f *commonFields) roles() (prefill, decode role) {
	return role{f.PrefillWorkers.count(), f.PrefillTP.count(), f.PrefillEP.count(), f.PrefillPP.count(), f.PrefillDCP.count(), f.PrefillPCP.count(), bool(f.PrefillDPAttention)},
		role{f.DecodeWorkers.count(), f.DecodeTP.count(), f.DecodeEP.count(), f.DecodePP.count(), f.DecodeDCP.count(), f.DecodePCP.count(), bool(f.DecodeDPAttention)}
}

func (f *commonFields) series(runner, prefix, spec text) Series {
	return Series{
		Runner: string(runner), ModelPrefix: string(prefix), Framework: string(f.Framework), Precision: string(f.Precision),
		Spec: unlessNone(string(spec)), ISL: f.ISL.count(), OSL: f.OSL.count(),
	}
}

// metrics are the numbers of a fixed-length row.
type metrics struct {
	Throughput    number `json:"tput_per_gpu"`
	Interactivity number `json:"median_intvty"`
	TPOT          number `json:"median_tpot"`
}

func (m metrics) interactivity() float64 { return cmp.Or(m.Interactivity.rate(), (1 / m.TPOT).rate()) }

// record is an object in an artifact: a row of any kind, or an eval.
type record struct {
	commonFields
	metrics
	agenticFields
	evalFields
	Runner      text   `json:"hw"`
	ModelPrefix text   `json:"infmax_model_prefix"`
	Spec        text   `json:"spec_decoding"`
	Scenario    text   `json:"scenario_type"`
	Image       text   `json:"image"`
	Fingerprint text   `json:"recipe_fingerprint"`
	TP          number `json:"tp"`
	EP          number `json:"ep"`
	PP          number `json:"pp"`
	DCP         number `json:"dcp_size"`
	PCP         number `json:"pcp_size"`
	DPAttention flag   `json:"dp_attention"`
	Outcome     struct {
		Status text `json:"status"`
	} `json:"benchmark_outcome"`
}

type agenticFields struct {
	Offloading text    `json:"kv_offloading"`
	Backend    named   `json:"kv_offload_backend"`
	Successful *number `json:"num_requests_successful"`
	Total      number  `json:"num_requests_total"`
	Accounting struct {
		Errors number `json:"records_error_dropped"`
	} `json:"request_accounting"`
	Dataset struct {
		Name text `json:"hf_dataset_name"`
	} `json:"dataset"`
	Requests struct {
		Latency struct {
			FullITL percentiles `json:"full_response_itl"`
			ITL     percentiles `json:"itl"`
		} `json:"latency"`
		Throughput struct {
			Seconds number `json:"duration_seconds"`
			PerGPU  struct {
				Total number `json:"total_tput_tps"`
			} `json:"per_gpu"`
		} `json:"throughput"`
	} `json:"request_metrics"`
}

type percentiles struct {
	P90 number `json:"p90"`
}

type evalFields struct {
	Task        text    `json:"task"`
	EvalPrefix  text    `json:"model_prefix"`
	Strict      *number `json:"em_strict"`
	Flexible    *number `json:"em_flexible"`
	Score       *number `json:"score"`
	Samples     number  `json:"n_eff"`
	RanToTheEnd *flag   `json:"infrastructure_success"`
}

func (r *record) isEval() bool { return r.Task != "" }
func (r *record) isRow() bool  { return r.Runner != "" && !r.isEval() }

func (r *record) deployment() deployment {
	served := deployment{multiNode: bool(r.MultiNode), spec: unlessNone(string(r.Spec))}
	if r.MultiNode {
		served.first, served.decode = r.roles()
	} else {
		served.first = role{1, r.TP.count(), r.EP.count(), r.PP.count(), r.DCP.count(), r.PCP.count(), bool(r.DPAttention)}
	}
	if r.Scenario == matrix.AgenticCoding {
		served.offloading, served.backend = unlessNone(string(r.Offloading)), string(r.Backend.Name)
	}
	return served
}

func (r *record) row() Row {
	row := Row{
		Series:      r.series(r.Runner, r.ModelPrefix, r.Spec),
		Measurement: Measurement{Conc: r.Conc.count(), Layout: r.deployment().String(), Throughput: r.Throughput.rate(), Interactivity: r.interactivity()},
		Image:       string(r.Image), Fingerprint: string(r.Fingerprint),
	}
	if r.Scenario != matrix.FixedSeqLen {
		row.Scenario = string(r.Scenario)
	}
	if r.Scenario == matrix.AgenticCoding {
		latency := r.Requests.Latency
		row.ISL, row.OSL, row.Workload = 0, 0, r.workload()
		row.Throughput = r.Requests.Throughput.PerGPU.Total.rate()
		row.Interactivity = cmp.Or((1 / latency.FullITL.P90).rate(), (1 / latency.ITL.P90).rate())
	}
	// Both counts include the warm-up.
	const mostErrors = 0.1
	switch {
	case r.Outcome.Status == "failed":
		row.Failure = "its benchmark failed"
	case r.Successful != nil && r.Successful.count() == 0:
		row.Failure = "none of its requests succeeded"
	case r.Total > 0 && r.Accounting.Errors > mostErrors*r.Total:
		row.Failure = "over 10% of its requests failed"
	case row.Throughput == 0:
		row.Failure = "its row has no throughput"
	}
	return row
}

// workload gives the duration in steps of ten minutes. A run may stop a little
// early, and overruns by as long as its last requests take.
func (r *record) workload() string {
	const step, early = 600, 120
	minutes := (r.Requests.Throughput.Seconds.count() + early) / step * step / 60
	return strings.TrimSpace(fmt.Sprintf("%s %d min", r.Dataset.Name, minutes))
}

func (r *record) eval() EvalRow {
	served := r.deployment()
	eval := EvalRow{
		Series: r.series(text(strings.ToLower(string(r.Runner))), cmp.Or(r.EvalPrefix, r.ModelPrefix), r.Spec),
		Conc:   r.Conc.count(), Layout: served.String(), TP: served.first.tp, EP: served.first.ep,
		Task: string(r.Task), Samples: r.Samples.count(), Failed: r.RanToTheEnd != nil && !bool(*r.RanToTheEnd),
	}
	score := func(given *number) *float64 {
		if given == nil {
			return nil
		}
		if *given >= 0 && *given <= 1 {
			return new(float64(*given))
		}
		eval.Failed = true
		return nil
	}
	eval.Strict, eval.Flexible = score(cmp.Or(r.Strict, r.Score)), score(r.Flexible)
	return eval
}
