/* The relocatable bundle, which packaging/bundle.py lays out.
 *
 * A program names its dynamic loader by an absolute path, so the bundle's programs cannot be
 * started directly. Each has a static launcher of the same name, which starts the bundle's loader,
 * which loads the program with the bundle's libraries. The loader gets both as descriptors, so that
 * it also works for a jailed user who cannot enter the folders above the bundle. */
#pragma once

#include "base/error.h"

/* Its folders. */
#define BUNDLE_LAUNCHERS "libexec/glovebox"
#define BUNDLE_PROGRAMS "libexec/dynamic"
#define BUNDLE_LIBRARIES "lib"
#define BUNDLE_DATA "share/glovebox"
#define BUNDLE_IMAGES BUNDLE_DATA "/images"

#define BUNDLE_LOADER "glovebox-loader" /* in BUNDLE_LIBRARIES */
/* QEMU's modules and firmware, as a program that bundle_exec started reaches them. */
#define BUNDLE_QEMU_FILES "/proc/self/fd/250/qemu"

/* The folder of the bundle whose loader started this process, or NULL. */
const char *bundle_root(void);
/* A new string: the path of a file in that bundle. NULL if there is no bundle or no such file. */
char *bundle_file(const char *folder, const char *name);

struct bundle_loader {
    int program_fd;
    int libraries_fd;
};

#define BUNDLE_NO_LOADER ((struct bundle_loader){-1, -1})

MUST_CHECK int bundle_loader_open(struct bundle_loader *out, const char *root, struct error *err);
void bundle_loader_close(struct bundle_loader *loader);
/* As execve, for the dynamic program that is open as `program_fd`. */
void bundle_exec(const struct bundle_loader *loader, int program_fd, char *const *argv,
                 char *const *env);
