/* Prints the seconds in a duration such as 90s, 1h30m or 2d. */
#include <stdio.h>
#include <stdlib.h>

static long unit_seconds(char unit)
{
    switch (unit) {
    case 's': return 1;
    case 'm': return 60;
    case 'h': return 3600;
    case 'd': return 86400;
    default: return -1;
    }
}

int main(int argc, char **argv)
{
    long total = 0;
    for (char *at = argc == 2 ? argv[1] : "?"; *at; at++) {
        long count = strtol(at, &at, 0);
        if (unit_seconds(*at) < 0)
            return 2;
        total += count * unit_seconds(*at);
    }
    printf("%ld\n", total);
    return 0;
}
