description: >
  Table 3: TPR's refiner, FDM and GST, in every combination. Without GST the backbone is HumanMAC's.
  Futures are independent samples, as in the paper.
set: {sampler.enabled: false}
variants:
  M1: {refine.enabled: false, fdm.enabled: false, forecaster: humanmac}
  M2: {refine.enabled: true, fdm.enabled: false, forecaster: humanmac}
  M3: {refine.enabled: false, fdm.enabled: true, forecaster: humanmac}
  M4: {refine.enabled: false, fdm.enabled: false, forecaster: gst}
  M5: {refine.enabled: true, fdm.enabled: true, forecaster: humanmac}
  M6: {refine.enabled: false, fdm.enabled: true, forecaster: gst}
  M7: {refine.enabled: true, fdm.enabled: false, forecaster: gst}
  M8: {refine.enabled: true, fdm.enabled: true, forecaster: gst}
