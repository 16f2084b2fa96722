description: "Table 8: sampling steps. One model is trained, and sampled in each way."
set: {forecaster: gst, forecasters.gst.sampler: null}
variants:
  steps-1: {forecasters.gst.sampling.steps: 1}
  steps-2: {forecasters.gst.sampling.steps: 2}
  steps-4: {forecasters.gst.sampling.steps: 4}
  steps-20: {forecasters.gst.sampling.steps: 20}
  steps-40: {forecasters.gst.sampling.steps: 40}
  steps-60: {forecasters.gst.sampling.steps: 60}
  steps-80: {forecasters.gst.sampling.steps: 80}
  steps-100: {forecasters.gst.sampling.steps: 100}
