#include "kernels/kernels.h"

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

#define KERNELS(isa)                                                                               \
  extern const EnhSampleKernels enh_sample_kernels_##isa;                                          \
  extern const EnhSpectrumKernels enh_spectrum_kernels_##isa;                                      \
  extern const EnhEstimateKernels enh_estimate_kernels_##isa;                                      \
  extern const EnhGainKernels enh_gain_kernels_##isa;                                              \
  extern const EnhGuardKernels enh_guard_kernels_##isa;                                            \
  extern const EnhNetworkKernels enh_network_kernels_##isa;                                        \
  static const EnhKernels isa##_kernels = {#isa,                                                   \
                                           &enh_sample_kernels_##isa,                              \
                                           &enh_spectrum_kernels_##isa,                            \
                                           &enh_estimate_kernels_##isa,                            \
                                           &enh_gain_kernels_##isa,                                \
                                           &enh_guard_kernels_##isa,                               \
                                           &enh_network_kernels_##isa}

KERNELS(baseline);
#if defined(__x86_64__) || defined(__i386__)
KERNELS(sse4);
KERNELS(avx2);
KERNELS(avx512);
#elif defined(__aarch64__) && defined(__linux__)
KERNELS(dotprod);
#endif

const EnhKernels *enh_select_kernels(EnhIsa limit) {
  if (limit == ENH_ISA_BASELINE)
    return &baseline_kernels;
#if defined(__x86_64__) || defined(__i386__)
  const EnhIsa widest = limit == ENH_ISA_BEST ? ENH_ISA_AVX512 : limit;
  if (widest >= ENH_ISA_AVX512 && __builtin_cpu_supports("avx512vnni") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl"))
    return &avx512_kernels;
  if (widest >= ENH_ISA_AVX2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return &avx2_kernels;
  if (__builtin_cpu_supports("sse4.1"))
    return &sse4_kernels;
#elif defined(__aarch64__) && defined(__linux__)
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP)
    return &dotprod_kernels;
#endif
  return &baseline_kernels;
}
