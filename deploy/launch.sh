#!/usr/bin/env bash
# Runs one job of a sweep: it serves the model with vLLM in Docker, and then measures its speed or its accuracy.
# The workflow and `sweepgate try` start this script at the top of the repository, with:
#   $1            the job as JSON, such as {"isl": 1024, "osl": 1024, "concs": [4], "settings": {"tp": 1, ...}, ...}
#   $EVAL         true to measure accuracy, false to measure speed
#   $AGENTX_FAST  true if an agentic job is to be short
#   $RESULTS      an empty folder for .json files
#   $HF_TOKEN     a token for gated models, if there is one
# sweepgate reads the files of `vllm bench serve` and lm-eval as they are.
# For another tool, write {"tput_per_gpu": N, "median_intvty": N} or {"task": "gsm8k", "score": N}.
set -euo pipefail

job=$1
field() { jq -r "$1" <<<"$job"; }
fail() { echo "Error: $1" >&2; exit 1; }

# A setting that this script ignored would put a wrong label on the numbers. Add yours here once you pass it to vLLM.
unknown=$(field '.settings | keys - ["framework", "image", "isl", "model", "model-prefix", "osl", "precision", "runner", "tp"] | join(", ")')
[ -z "$unknown" ] || fail "benchmarks/launch.sh does not handle these settings yet: $unknown"
[ "$(field '"\(.settings.framework) \(.scenario)"')" = "vllm fixed-seq-len" ] ||
  fail "benchmarks/launch.sh handles only the framework vllm and the scenario fixed-seq-len"

# The precision is that of the model's weights.
model=$(field .settings.model)
isl=$(field .isl)
osl=$(field .osl)
context=$(field '[.isl + .osl + 256, 4096] | max')

# 1. Serve. The server takes the machine's first GPUs. Two jobs at once would spoil the numbers, so each waits for a lock.
# The weights are kept on the machine between jobs.
lock=${TMPDIR:-/tmp}/sweep-gpus.lock
[ -e "$lock" ] || touch "$lock"
exec 9<"$lock"
flock 9
server=$(docker run --detach --gpus all --ipc host --env HF_TOKEN \
  --volume "${HF_HOME:-$HOME/.cache/huggingface}:/root/.cache/huggingface" \
  --entrypoint vllm "$(field .settings.image)" \
  serve "$model" --tensor-parallel-size "$(field '.settings.tp // 1')" --max-model-len "$context" --no-enable-prefix-caching)
trap 'docker rm --force "$server" >/dev/null' EXIT
docker logs --follow "$server" &

until docker exec "$server" curl --silent --fail http://127.0.0.1:8000/health; do
  [ "$(docker inspect --format '{{.State.Running}}' "$server")" = true ] || fail "the server stopped before it was ready"
  sleep 5
done

# 2. Measure. lm-eval's file does not state the concurrency, so its path must, as in conc4.
if [ "$EVAL" = true ]; then
  docker exec "$server" python3 -m pip install --quiet 'lm-eval[api]==0.4.12'
fi
for conc in $(field '.concs[]'); do
  if [ "$EVAL" = true ]; then
    # Do not add --limit: a score on only some of the samples counts as missing.
    docker exec "$server" lm_eval run --model local-completions --tasks gsm8k \
      --model_args "model=$model,base_url=http://127.0.0.1:8000/v1/completions,num_concurrent=$conc,max_length=$context" \
      --output_path "/results/conc$conc"
  else
    docker exec "$server" vllm bench serve --model "$model" \
      --dataset-name random --random-input-len "$isl" --random-output-len "$osl" --ignore-eos \
      --max-concurrency "$conc" --num-prompts "$((10 * conc))" --num-warmups "$conc" \
      --save-result --result-dir "/results/conc$conc"
  fi
done

# 3. Copy the files out. On a mounted volume, they would belong to root.
docker cp "$server:/results/." "$RESULTS"
