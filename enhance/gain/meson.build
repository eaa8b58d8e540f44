enhance_sources += files(
  'adaptive_beta.c',
  'curve.c',
  'exponents.c',
  'fit.c',
  'gwsa.c',
  'limit.c',
  'multidim.c',
  'robust.c',
  'robust_table.c',
  'rules.c',
  'speech_prior.c',
)
