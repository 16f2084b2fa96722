description: What made the model and shards beside this file, from simulated data.
set:
  datasets.simulated.people: 1
  datasets.simulated.train_frames: 21
  datasets.simulated.eval_frames: 19
  datasets.simulated.clouds.points: 8
  pose.network.encoder: &encoder {name: pointnet, waves: 4, pooled: 4, width: 8}
  pose.network.transformer: &transformer {layers: 1, heads: 1, head_width: 4, hidden: 8, dropout: 0.0}
  pose.network.feature_width: 2
  refine.network.width: 2
  refine.network.limb_hidden: 2
  fdm.network.encoder: *encoder
  fdm.network.transformer: *transformer
  fdm.network.feature_width: 2
  fdm.network.lookahead: 0
  encode.views: 1
  forecasters.gst.network.dct_rows: 4
  forecasters.gst.network.channels: 2
  forecasters.gst.network.fusion.width: 4
  samplers.proposals.network.width: 4
  samplers.proposals.network.guesses: 3
  samples: 3
