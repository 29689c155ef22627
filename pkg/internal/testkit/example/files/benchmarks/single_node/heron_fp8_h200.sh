#!/usr/bin/env bash
vllm serve "$MODEL" --tensor-parallel-size "$TP" --kv-cache-dtype fp8 --port "$PORT" &
run_benchmark_serving --max-concurrency "$CONC"
