description: >
  Tables 1, 2 and 6: every method on the same radar poses. Each trains for five minutes at each of
  two learning rates, and keeps the better on validation. Two-phase methods share the five minutes.
  The two `-proposals` rows add one minute for the same sampler to the rows before them.
set:
  history: coarse
  evaluation.splits: [test]
  forecasters.*.training.minutes: 5
  forecasters.*.training.epochs: 5
  forecasters.*.training.validate_every: 1
  samplers.*.training.minutes: 1
  samplers.*.training.epochs: 3
  samplers.*.training.validate_every: 1
  forecasters.dlow.training.minutes: 4
  forecasters.rd_diff.training.minutes: 4
  forecasters.belfusion.training.minutes: 2
  samplers.belfusion.training.minutes: 3
tries:
  slow: {forecasters.*.training.lr: 0.002, samplers.*.training.lr: 0.002}
  fast: {forecasters.*.training.lr: 0.006, samplers.*.training.lr: 0.006}
variants:
  humanmac-truth: {forecaster: humanmac, history: truth}
  spgsn: {forecaster: spgsn}
  dlow: {forecaster: dlow}
  tcd: {forecaster: tcd}
  belfusion: {forecaster: belfusion}
  comusion: {forecaster: comusion}
  rd-diff: {forecaster: rd_diff}
  humanmac-refined: {forecaster: humanmac, history: refined}
  humanmac: {forecaster: humanmac}
  humanmac-proposals: {forecaster: humanmac, forecasters.humanmac.sampler: proposals}
  mmpred: {forecaster: gst, history: refined, forecasters.gst.sampler: null}
  mmpred-proposals: {forecaster: gst, history: refined}
columns:
  [ade, fde, mmade, mmfde, apd, limb_error, plausible_pct, plausible_apd, repeat_ade, training_s,
   latency_ms]
