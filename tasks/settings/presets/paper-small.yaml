description: >
  mmPred's published architecture, objectives and sampling, at sizes that train on a CPU within an
  hour. Unlike in the paper, a PointNet gives one token for each radar frame, training clouds lose
  points, and the optimiser is Muon.
set:
  dataset_defaults: false

  augment.clouds:
    {drop_points: 0.6, drop_frames: 0.2, jitter_m: 0.015, shift_share: 0.0, shift_m: 0.0,
     drop_intensity: 0.0, clutter_share: 0.0, ghost_share: 0.0}
  augment.motion.share: 0.0
  augment.blend.share: 0.0

  pose.network: {reads: joints, feature_width: 16, loss: squared}
  pose.training.epochs: 8
  pose.training.batch: 32
  pose.training.lr: 0.006

  history: refined
  refine.network: {name: diffusion, width: 32, blocks: 2, heads: 2, memory: 3, residual: false}
  refine.training.epochs: 2

  fdm.network: {reads: joints, dct_rows: 3, feature_width: 32, lookahead: 0, loss: squared}
  fdm.training.epochs: 16
  fdm.training.batch: 64
  fdm.training.lr: 0.006

  encode.views: 4
  finish: {rigidity: 0.0, scatter: 0.0}

  forecaster: gst
  forecasters.gst:
    fdm: true
    sampler: null
    augment: {history_noise_m: 0.02}
    plan: {steps: 100, inpaint: before}
    network:
      dct_rows: 8
      channels: 8
      blocks: 2
      seeded: false
      fusion: {width: 64, isolate_joints: true, joint_features: true, joint_embedding: false}
      diffusion: {objective: noise, normalise: false, condition_dropout: 0.2}
    training: &recipe {epochs: 30, lr: 0.004, validate_every: 30, validation_windows: 20}
  forecasters.humanmac:
    fdm: false
    sampler: null
    augment: {history_noise_m: 0.02}
    plan: {steps: 100, inpaint: after}
    network:
      dct_rows: 8
      width: 128
      layers: 3
      fusion: {width: 64}
      diffusion: {objective: noise, normalise: false, condition_dropout: 0.2}
    training: *recipe
