/* Seconds from an arbitrary start, without the GIL. */
#include <time.h>

static inline double seconds(void) {
    struct timespec now;
#ifdef _WIN32
    timespec_get(&now, TIME_UTC);
#else
    clock_gettime(CLOCK_MONOTONIC, &now);
#endif
    return (double)now.tv_sec + 1e-9 * now.tv_nsec;
}
