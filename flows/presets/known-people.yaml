description: >
  For a radar that will see only the people whom it was trained on: larger networks and longer
  training, with bodies that keep their own build and habits.
set:
  augment.motion:
    {share: 0.35, mirror: false, turn: false, tempo: 0.1, tempo_change: 0.0, step_m: 0.03, size: 0.02,
     build: 0.0, posture: 0.0, stance: 0.0, reach: 0.0}
  augment.clouds:
    {drop_points: 0.55, drop_frames: 0.2, jitter_m: 0.01, shift_share: 0.05, shift_m: 0.25,
     drop_intensity: 0.03, clutter_share: 0.05, ghost_share: 0.1}
  augment.blend: {share: 0.9, person: same}
  pose.network.encoder: &encoder {name: pointnet, waves: 64, pooled: 128, width: 96}
  pose.network.transformer.layers: 3
  pose.training.epochs: 56
  fdm.network.encoder: *encoder
  fdm.network.transformer.layers: 3
  fdm.training.epochs: 64
  encode.views: 12
  samplers.proposals.network.input_noise: 0.1
  samplers.proposals.network.departure_m: 0.1
  samplers.proposals.training.epochs: 36
  samplers.proposals.sampling.restart: 0.1
