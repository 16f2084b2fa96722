description: "Table 8: sampling steps. One model is trained, and sampled in each way."
set: {sampler.enabled: false}
variants:
  steps-1: {sampling.steps: 1}
  steps-2: {sampling.steps: 2}
  steps-4: {sampling.steps: 4}
  steps-20: {sampling.steps: 20}
  steps-40: {sampling.steps: 40}
  steps-60: {sampling.steps: 60}
  steps-80: {sampling.steps: 80}
  steps-100: {sampling.steps: 100}
