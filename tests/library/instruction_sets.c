/* FOR_EACH_ISA must reach every build of the kernels. If this CPU lacks one, this ends as a skip,
 * so that the summary shows that the other tests left it out. */
#include <string.h>

#include "check.h"
#include "kernels/kernels.h"

#if defined(__x86_64__) || defined(__i386__)
static const char *const built[] = {"baseline", "sse4", "avx2", "avx512"};
#elif defined(__aarch64__) && defined(__linux__)
static const char *const built[] = {"baseline", "dotprod"};
#else
static const char *const built[] = {"baseline"};
#endif

int main(void) {
  size_t reached = 0;
  FOR_EACH_ISA (isa) {
    CHECK(reached < COUNT(built) && strcmp(enh_select_kernels(isa)->name, built[reached]) == 0);
    reached++;
  }
#if defined(__x86_64__) || defined(__i386__)
  CHECK((reached > 1) == (bool)__builtin_cpu_supports("sse4.1"));
  CHECK((reached > 2) == (bool)__builtin_cpu_supports("x86-64-v3"));
  CHECK((reached > 3) ==
        (__builtin_cpu_supports("x86-64-v4") && __builtin_cpu_supports("avx512vnni")));
#endif
  for (size_t i = reached; i < COUNT(built); i++)
    printf("skipped: this CPU cannot run the %s kernels, so no test has tried them\n", built[i]);
  return check_failures ? EXIT_FAILURE : reached < COUNT(built) ? CHECK_SKIPPED : EXIT_SUCCESS;
}
