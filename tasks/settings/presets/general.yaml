description: >
  For strangers, any movement and any radar. It pretrains on motion capture from data/raw/mocap/
  through the simulator, then adapts to the dataset. On MARS it makes the model named general.
set:
  pretraining.seed: 0
  unlabelled.anchor: 1.0
  history: coarse
  pose.network.encoder: &encoder {name: pointnet, waves: 64, pooled: 128, width: 128}
  pose.network.transformer: &transformer {layers: 3, head_width: 32, hidden: 256}
  pose.network.feature_width: 12
  pose.training.epochs: 12
  pose.training.batch: 128
  pose.training.lr: 0.003
  fdm.network.encoder: *encoder
  fdm.network.transformer: *transformer
  fdm.training.epochs: 10
  fdm.training.batch: 128
  fdm.training.lr: 0.003
  augment.clouds.shift_share: 0.0
  encode: {views: 6, bfloat16: true}
  forecasters.*.training.epochs: 1
  forecasters.*.training.lr: 0.001
  samplers.*.training.epochs: 14
  samplers.*.training.lr: 0.004
  # Its futures already spread where it is unsure, so a stranger needs less widening.
  finish.novelty.power: 2.5
  finish.novelty.widest: 3.0
  finish.scatter: 0.0
