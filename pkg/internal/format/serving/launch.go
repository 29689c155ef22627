package serving

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/format/shell"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// flag returns the first of the named flags that a launch has. Without any, the value is fallback, unless a variable may hold one.
func flag(l shell.Launch, fallback string, names ...string) Fact {
	for _, name := range names {
		if given, has := l.Flags[name]; given.Variable {
			return Fact{Source: name, Written: given.String()}
		} else if has {
			return Fact{Value: given.String(), Source: name, Written: given.String()}
		}
	}
	if slices.ContainsFunc(names, l.MayHave) {
		return Fact{}
	}
	return Fact{Value: fallback}
}

// OfLaunch describes the server that a command starts. Each Source is a key of l.Flags, or "" for the engine's default.
func OfLaunch(l shell.Launch) Server {
	size := func(names ...string) Fact { f := flag(l, "1", names...); return f.sized(f.Int()) }
	isOn := func(names ...string) Fact {
		f := flag(l, "false", names...)
		return f.switched(f.Value != "false" && f.Value != "none")
	}
	tp, pp, dp := size("tensor-parallel-size", "tp-size", "tp"), size("pipeline-parallel-size", "pp-size"), size("data-parallel-size", "dp-size")
	pcp, ep := size("prefill-context-parallel-size"), size("ep-size", "moe-expert-parallel-size")
	s := Server{
		Engine: {Value: l.Engine.Name}, TP: tp, PP: pp, PCP: pcp, DCP: size("decode-context-parallel-size", "dcp-size"), EP: ep, Nodes: size("nnodes"),
		DPAttention: isOn("enable-dp-attention", "enable-attention-dp"), Speculation: isOn("speculative-config", "speculative-algorithm", "spec-method", "mtp"),
	}
	s[Offloading], s[Backend] = offloadingOf(l)
	width := tp.Int()
	switch l.Engine {
	case shell.VLLM:
		width *= dp.Int()
		if dp.Int() > 1 {
			tp.Source, tp.Written = dp.Source, fmt.Sprintf("%s, with tensor parallelism %d", dp.Written, tp.Int())
		}
		experts := isOn("enable-expert-parallel")
		s[TP], s[DPAttention], s[ExpertParallel] = tp.sized(width, tp.Int()), dp.switched(dp.Int() > 1), experts
		if s[EP] = (Fact{}); experts.Value == On {
			s[EP] = tp.sized(width, width*pcp.Int())
		}
	case shell.SGLang:
		if s[DPAttention].Value != On { // without DP attention, each replica has its own GPUs
			width *= dp.Int()
		}
		if groups := size("attn-dp-size"); s[DPAttention].Value == Off && groups.Value != "1" { // newer versions need only this flag
			s[DPAttention] = groups.switched(true)
		}
		// These spread the experts over all GPUs, whatever ep-size is. EP keeps that flag's value, as the launcher chooses a variant by it.
		if spreads := isOn("moe-a2a-backend", "enable-deepep-moe", "enable-ep-moe"); spreads.Value != Off {
			s[EP] = ep.sized(ep.Int()*min(tp.Int(), 1), tp.Int())
			if spreads.Value == On {
				spreads.Written += fmt.Sprintf(", which sets ep to %d", tp.Int())
				s[ImpliedEP] = spreads.sized(tp.Int())
			}
		}
		if isOn("attn-cp-size", "enable-prefill-cp").Value != Off { // this splits the prefill over the same GPUs, so rows write it in two ways
			s[TP], s[PCP] = tp.sized(tp.Int(), 1, tp.Int()/max(size("attn-cp-size").Int(), 1)), Fact{}
		}
	case shell.TRT:
		width *= size("context-parallel-size", "cp-size").Int()
		s[TP], s[PCP] = tp.sized(tp.Int(), width), Fact{}
	case shell.ATOM:
		s[TP] = tp.sized(width*dp.Int(), width)
		width, s[EP], s[ExpertParallel], s[Speculation] = 0, Fact{}, isOn("enable-expert-parallel"), isOn("method", "mtp")
	}
	tp.Written = fmt.Sprintf("%s, on %d GPUs in all", cmp.Or(tp.Written, "1"), width*pp.Int()*pcp.Int())
	s[GPUsUsed] = tp.sized(width * pp.Int() * pcp.Int())
	return s
}

// offloader is one way to keep the KV cache outside the GPUs.
type offloader struct {
	flag  string
	value func() *regexp.Regexp
	// backends are what rows call it. If there are none, vllmBackends decides.
	backends []string
}

var offloaders = []offloader{
	{"enable-lmcache", lazy.Regexp(`true`), []string{"lmcache"}},
	{"hicache-storage-backend", lazy.Regexp(`mooncake`), []string{"hicache", "mooncake"}},
	{"enable-hierarchical-cache", lazy.Regexp(`true`), []string{"hicache"}},
	{"kv-transfer-config", lazy.Regexp(`(?i)lmcache\w*`), []string{"lmcache"}},
	{"kv-transfer-config", lazy.Regexp(`MooncakeStore\w*`), []string{"mooncake"}},
	{"kv-transfer-config", lazy.Regexp(`SimpleCPUOffload\w*`), []string{"vllm-simple", "native"}},
	{"kv-transfer-config", lazy.Regexp(`OffloadingConnector`), []string{"native", "vllm-native"}},
	{"kv-transfer-config", lazy.Regexp(`DynamoConnector`), []string{"kvbm"}},
	{"kv-offloading-size", lazy.Regexp(`^[1-9$].*`), nil},
	{"kv-cache-config", lazy.Regexp(`host_cache_size=[1-9]\d*`), []string{"native"}},
}

// vllmBackends returns what rows call the backend that --kv-offloading-size turns on, or nil if that is not known.
func vllmBackends(l shell.Launch) []string {
	switch backend, simple := flag(l, "native", "kv-offloading-backend").Value, l.Env["VLLM_USE_SIMPLE_KV_OFFLOAD"]; {
	case backend == "" || simple.Variable:
		return nil
	case backend == "native" && simple.Text == "1":
		return []string{"vllm-simple", backend}
	default:
		return []string{backend, "vllm-" + backend}
	}
}

func isKnownBackend(name string) bool {
	return slices.ContainsFunc(offloaders, func(o offloader) bool { return slices.Contains(o.backends, name) })
}

func offloadingOf(l shell.Launch) (offloading, backend Fact) {
	offloading.Value = Off
	for _, o := range offloaders {
		f := flag(l, Off, o.flag)
		if f.Written = o.value().FindString(f.Written); f.Written != "" {
			if o.backends == nil {
				o.backends = vllmBackends(l)
			}
			return Fact{Value: On, Source: o.flag, Written: f.Written}, Fact{Value: cmp.Or(o.backends...), Or: o.backends, Source: o.flag, Written: f.Written}
		}
		if f.Value == "" || l.Env["ATOM_KV_OFFLOAD"].Text != "" {
			offloading.Value = ""
		}
	}
	return offloading, Fact{}
}
