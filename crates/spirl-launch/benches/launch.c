/* Repeats a small launch through a stub on each device, and watches the process's memory meanwhile.
 * It fails if the CPU takes a tenth of Vulkan's time or more, or if memory grows. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "scale.h"
#include "spirl_launch.h"

enum { ELEMENTS = 256, LAUNCHES = 10000, FLAT_KIB = 256 };

static long resident_kib(void) {
    long pages;
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || fscanf(file, "%*d %ld", &pages) != 1)
        exit(1);
    fclose(file);
    return pages * (sysconf(_SC_PAGESIZE) / 1024);
}

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void time_launches(double times[LAUNCHES]) {
    static float source[ELEMENTS], target[ELEMENTS];
    MemRef1DFloat from = {source, source, 0, {ELEMENTS}, {1}}, to = {target, target, 0, {ELEMENTS}, {1}};
    for (int round = 0; round < LAUNCHES; round++) {
        source[ELEMENTS - 1] = round;
        double start = microseconds();
        if (scale(ELEMENTS / 64, 1, 1, &from, &to) || target[ELEMENTS - 1] != 2 * round)
            exit(1);
        times[round] = microseconds() - start;
    }
}

/* Returns the median, and raises `most_growth` to what the launches added to the process. */
static double measure(const char *device, long *most_growth) {
    static double times[LAUNCHES];
    setenv("SPIRL_DEVICE", device, 1);
    /* The first round compiles. */
    time_launches(times);
    long before = resident_kib();
    time_launches(times);
    long growth = resident_kib() - before;
    qsort(times, LAUNCHES, sizeof *times, by_value);
    printf("stub/%-27s %10.2fµs %10.2fµs   %+ld KiB in %d launches on %s\n", device, times[0], times[LAUNCHES / 2],
           growth, LAUNCHES, spirlLaunchDevice());
    spirlLaunchRelease();
    *most_growth = growth > *most_growth ? growth : *most_growth;
    return times[LAUNCHES / 2];
}

int main(void) {
    long growth = 0;
    double cpu = measure("cpu", &growth), vulkan = measure("vulkan", &growth);
    printf("A launch on the CPU takes %.3f of the time on Vulkan.\n", cpu / vulkan);
    return cpu >= vulkan / 10 || growth > FLAT_KIB;
}
