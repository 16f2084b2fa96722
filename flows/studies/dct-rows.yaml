description: "Fig. 13: the DCT rows of the diffusion model (N1) and of FDM (N2), one at a time."
set: {forecaster: gst, forecasters.gst.fdm: true, forecasters.gst.sampler: null}
variants:
  N1-3: {forecasters.gst.network.dct_rows: 3}
  N1-5: {forecasters.gst.network.dct_rows: 5}
  N1-8: {forecasters.gst.network.dct_rows: 8}
  N1-10: {forecasters.gst.network.dct_rows: 10}
  N1-15: {forecasters.gst.network.dct_rows: 15}
  N2-1: {fdm.network.dct_rows: 1}
  N2-2: {fdm.network.dct_rows: 2}
  N2-3: {fdm.network.dct_rows: 3}
  N2-4: {fdm.network.dct_rows: 4}
  N2-5: {fdm.network.dct_rows: 5}
