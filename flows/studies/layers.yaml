description: "Table 9: the number of GST blocks, each an S- and an F-Transformer layer."
set: {forecaster: gst, forecasters.gst.sampler: null}
variants:
  blocks-2: {forecasters.gst.network.blocks: 2}
  blocks-4: {forecasters.gst.network.blocks: 4}
  blocks-6: {forecasters.gst.network.blocks: 6}
  blocks-8: {forecasters.gst.network.blocks: 8}
