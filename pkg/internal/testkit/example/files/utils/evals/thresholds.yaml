# The least accuracy that each eval must reach.
default:
  gsm8k: 0.90
models:
  heron:
    gsm8k: 0.92
