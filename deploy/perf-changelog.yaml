# A pull request appends an entry that names the configs to sweep. `sweepgate entry` writes it.
