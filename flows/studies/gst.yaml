description: "Table 4: GST without its S-Transformer, and without a condition for each joint."
set: {forecaster: gst, forecasters.gst.sampler: null}
variants:
  full: {}
  no-s-transformer: {forecasters.gst.network.s_transformer: false}
  no-isolation: {forecasters.gst.network.fusion.isolate_joints: false}
