description: >
  Table 3: TPR's refiner, FDM and GST, in every combination. Without GST the backbone is HumanMAC's.
  Run it with the preset paper-small or paper, which give both one objective and one recipe.
set: {forecasters.gst.sampler: null}
variants:
  M1: {history: coarse, forecasters.*.fdm: false, forecaster: humanmac}
  M2: {history: refined, forecasters.*.fdm: false, forecaster: humanmac}
  M3: {history: coarse, forecasters.*.fdm: true, forecaster: humanmac}
  M4: {history: coarse, forecasters.*.fdm: false, forecaster: gst}
  M5: {history: refined, forecasters.*.fdm: true, forecaster: humanmac}
  M6: {history: coarse, forecasters.*.fdm: true, forecaster: gst}
  M7: {history: refined, forecasters.*.fdm: false, forecaster: gst}
  M8: {history: refined, forecasters.*.fdm: true, forecaster: gst}
