description: "RD-Diff's Fig. 2: the denoiser's width, with its parameters and FLOPs."
set: {forecaster: rd_diff}
variants:
  width-64: {forecasters.rd_diff.network.width: 64}
  width-128: {forecasters.rd_diff.network.width: 128}
  width-256: {forecasters.rd_diff.network.width: 256}
  width-512: {forecasters.rd_diff.network.width: 512}
columns: [apd, limb_error, ade, fde, parameters_m, gflops]
