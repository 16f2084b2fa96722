description: "RD-Diff's Table 3 and Fig. 3: the denoiser's kind of attention, and its entropy."
set: {forecaster: rd_diff}
variants:
  softmax: {forecasters.rd_diff.network.attention: softmax}
  linear: {forecasters.rd_diff.network.attention: linear}
  efficientvit: {forecasters.rd_diff.network.attention: efficientvit}
  flatten: {forecasters.rd_diff.network.attention: flatten}
  regulated-B: {forecasters.rd_diff.network.attention: regulated}
  regulated-L: {forecasters.rd_diff.network.attention: regulated_qk}
columns: [apd, limb_error, ade, fde, attention_entropy, gflops]
