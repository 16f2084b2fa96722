description: >
  For a radar that will see only the people whom it was trained on: longer training, with bodies
  that keep their own build and habits.
set:
  augment.motion:
    {share: 0.3, mirror: false, turn: false, tempo: 0.1, tempo_change: 0.0, step_m: 0.04, size: 0.02,
     build: 0.0, posture: 0.0, stance: 0.015, reach: 0.0}
  augment.clouds.shift_share: 0.1
  augment.clouds.clutter_share: 0.05
  pose.training.epochs: 24
  fdm.training.epochs: 32
  encode.views: 12
  samplers.proposals.training.epochs: 36
