/* Files compiled into the program. */
#pragma once

/* At file scope, defines `name` as the content of `path` (from the project's root) and a NUL.
 * The Makefile finds these lines, and rebuilds the source when the file changes. */
#define EMBED_TEXT(name, path)                                                                     \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection");       \
    extern const char name[] __attribute__((visibility("hidden")))
