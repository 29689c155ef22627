# The benchmark matrix. Each top-level key is a config, and each concurrency of a row is one point.
qwen3-8b-bf16-vllm:
  image: vllm/vllm-openai:v0.25.1
  model: Qwen/Qwen3-8B
  model-prefix: qwen3-8b
  precision: bf16
  framework: vllm
  runner: gpu # the label of your self-hosted runners
  scenarios:
    fixed-seq-len:
    - isl: 1024 # tokens in
      osl: 1024 # tokens out
      search-space:
      - { tp: 1, conc-list: [4, 32] }
