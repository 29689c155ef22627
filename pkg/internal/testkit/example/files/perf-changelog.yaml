- config-keys:
    - heron-fp8-h200-vllm
  description:
    - "Add Heron on H200"
  pr-link: https://github.example/example/benchmarks/pull/3

- config-keys:
    - heron-fp4-gb200-dynamo
  description:
    - "Add disaggregated Heron on GB200"
  pr-link: https://github.example/example/benchmarks/pull/5
