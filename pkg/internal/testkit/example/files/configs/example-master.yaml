# A small benchmark matrix. The models and machines are made up.
heron-fp8-h200-vllm:
  image: vllm/vllm-openai:v0.20.0
  model: example/Heron-70B-FP8
  model-prefix: heron
  runner: h200
  precision: fp8
  framework: vllm
  scenarios:
    fixed-seq-len:
    - isl: 1024
      osl: 1024
      search-space:
      - { tp: 4, conc-start: 4, conc-end: 32 }
      - { tp: 8, conc-list: [4, 8] }

heron-fp4-gb200-dynamo:
  image: example/dynamo-runtime:1.2.0
  model: example/Heron-70B-FP4
  model-prefix: heron
  runner: gb200
  precision: fp4
  framework: dynamo
  multinode: true
  disagg: true
  scenarios:
    fixed-seq-len:
    - isl: 8192
      osl: 1024
      search-space:
      - conc-list: [24]
        prefill: { num-worker: 1, tp: 4 }
        decode: { num-worker: 2, tp: 8 }
      - conc-list: [300]
        prefill: { num-worker: 2, tp: 4 }
        decode: { num-worker: 1, tp: 16, ep: 16 }
      - conc-list: [1200]
        prefill: { num-worker: 4, tp: 4 }
        decode: { num-worker: 1, tp: 16, ep: 16 }
