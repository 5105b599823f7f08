/* glovebox image build, list and prune. */
#include "base/log.h"
#include "base/text.h"
#include "runner/cli/commands.h"
#include "runner/cli/flags.h"
#include "runner/git/repository.h"
#include "runner/project/disk_space.h"
#include "runner/project/shelf.h"
#include "sandbox/image/debian.h"
#include "sandbox/layer.h"
#include "sandbox/oci/oci.h"
#include "sandbox/vm/snapshot.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { PRUNE_AFTER_DAYS = 7, DAY_SECONDS = 24 * 60 * 60 };

static const struct usage_text build_usage = {
    "image build",
    "usage: glovebox image build [OPTION]...                 the default image\n"
    "       glovebox image build debian-12                   the same from Debian 12\n"
    "       glovebox image build NAME --package P...         the same with more Debian packages\n"
    "       glovebox image build NAME --from REFERENCE       a converted OCI image\n\n"
    "Builds into the cache, unless the same was built there in the last week.",
    false};
static const struct usage_text list_usage = {
    "image list", "usage: glovebox image list\n\nLists the images in the cache.", false};
static const struct usage_text prune_usage = {
    "image prune",
    "usage: glovebox image prune [--all] [NAME]...\n\n"
    "Removes the snapshots, layers and converted references that went unused for a week, and the\n"
    "images that you name. Runs in progress are not disturbed.",
    false};
static const struct usage_text usage = {"image",
                                        "usage: glovebox image build|list|prune\n\n`glovebox image "
                                        "build --help` lists the options of build.",
                                        true};

struct build {
    struct strings operands;
    struct debian_options debian;
    const char *from;
};

static void build_free(struct build *build)
{
    strings_free(&build->operands);
    strings_free(&build->debian.packages);
    strings_free(&build->debian.mirrors);
}

static int failed(const struct error *err)
{
    log_error("%s", err->message);
    return EXIT_INCOMPLETE;
}

static int parse_build(struct build *build, int argc, char **argv)
{
    const struct flag flags[] = {
        {"package", "NAME", "add this Debian package", .values = &build->debian.packages},
        {"from", "REFERENCE", "convert a registry's image, oci-archive:FILE or docker-archive:FILE",
         .value = &build->from},
        {"mirror", "URL", "fetch Debian's packages from here", .values = &build->debian.mirrors},
        {"force", NULL, "build even what is current", .on = &build->debian.force},
    };
    int outcome = flags_parse(&build_usage, flags, COUNT_OF(flags), &build->operands, argc, argv);
    if (outcome != FLAGS_PROCEED)
        return outcome;
    if (!build->operands.count)
        strings_add(&build->operands, IMAGE_DEFAULT);
    const char *name = build->operands.items[0];
    bool custom = build->from || build->debian.packages.count;
    struct error err;
    if (build->operands.count > 1)
        return flags_mistake(&build_usage, "unexpected argument %s; each package needs a --package",
                             build->operands.items[1]);
    if (!image_name_is_valid(name))
        return flags_mistake(&build_usage,
                             "%s cannot be a name: use up to %d lower-case letters, digits and ._-",
                             name, IMAGE_NAME_MAX);
    if (build->from && build->debian.packages.count)
        return flags_mistake(&build_usage, "--package adds to Debian, so it cannot go with --from");
    if (custom == text_equal(name, IMAGE_DEFAULT) && !text_equal(name, IMAGE_DEBIAN_12))
        return flags_mistake(&build_usage, custom
                                               ? "give this image a name of its own"
                                               : "say what goes in it, with --package or --from");
    if (debian_options_check(&build->debian, &err) < 0)
        return flags_mistake(&build_usage, "%s", err.message);
    return FLAGS_PROCEED;
}

static int build_image(int argc, char **argv)
{
    CLEANUP(build_free) struct build build = {0};
    int outcome = parse_build(&build, argc, argv);
    if (outcome != FLAGS_PROCEED)
        return outcome;
    const char *name = build.operands.items[0];
    struct error err;
    cleanup_workdir struct workdir workdir = {0};
    if (disk_space_open_workdir(&workdir, &err) < 0 ||
        debian_build_kernel(&build.debian, &workdir, &err) < 0)
        return failed(&err);
    struct oci_request conversion = {name, build.from, .force = build.debian.force};
    if ((build.from ? oci_build(&conversion, &workdir, &err)
                    : debian_build_image(name, &build.debian, &workdir, &err)) < 0)
        return failed(&err);
    log_info("the image %s is ready", name);
    return EXIT_CLEAN;
}

static void print_image(const struct stored *image, const char *name)
{
    char built[sizeof "YYYY-MM-DD"] = "";
    struct tm date;
    if (gmtime_r(&(time_t){image->built}, &date))
        strftime(built, sizeof built, "%F", &date);
    cleanup_buf struct buf source = {.max = 2 * KIB};
    log_escape(&source, image->source, strlen(image->source));
    buf_add_text(&source, image->bundled                  ? " (in the bundle)"
                          : store_is_bundled(image->name) ? " (unused by the bundle)"
                                                          : "");
    printf("%-20s %.12s %6" PRId64 " MiB  %s  %s\n", name, image->id,
           (image->bytes + (int64_t)MIB - 1) / (int64_t)MIB, built, buf_text(&source));
}

static int list_images(int argc, char **argv)
{
    int outcome = flags_parse(&list_usage, NULL, 0, NULL, argc, argv);
    if (outcome != FLAGS_PROCEED)
        return outcome;
    struct error err;
    CLEANUP(stored_list_free) struct stored_list images = {0};
    if (store_list(&images, &err) < 0)
        return failed(&err);
    printf("%-20s %-12s %10s  %-10s  %s\n", "NAME", "ID", "SIZE", "BUILT", "SOURCE");
    list_each (image, &images) {
        if (!text_equal(image->name, MODULES_NAME))
            print_image(image, image_name_is_valid(image->name)       ? image->name
                               : text_equal(image->name, KERNEL_NAME) ? "(kernel)"
                                                                      : "(reference)");
    }
    return EXIT_CLEAN;
}

static bool is_listed(const struct stored_list *images, const char *name)
{
    list_each (image, images)
        if (text_equal(image->name, name) && !image->bundled)
            return image_name_is_valid(name);
    return false;
}

static int prune_images(int argc, char **argv)
{
    bool all = false;
    cleanup_strings struct strings names = {0};
    const struct flag flags[] = {{"all", NULL, "however recently they were used", .on = &all}};
    int outcome = flags_parse(&prune_usage, flags, COUNT_OF(flags), &names, argc, argv);
    if (outcome != FLAGS_PROCEED)
        return outcome;
    struct error err;
    CLEANUP(stored_list_free) struct stored_list images = {0};
    if (store_list(&images, &err) < 0)
        return failed(&err);
    list_each (name, &names)
        if (!is_listed(&images, *name))
            return flags_mistake(&prune_usage, "`glovebox image list` has no image %s", *name);
    list_each (name, &names)
        if (store_forget(*name, &err) < 0)
            return failed(&err);

    /* Opening a run's folder removes those of killed runs. */
    cleanup_workdir struct workdir workdir = {0};
    int64_t since = all ? INT64_MAX : time(NULL) - PRUNE_AFTER_DAYS * DAY_SECONDS;
    uint64_t freed = 0;
    if (images_prune(&freed, since, &err) < 0 || snapshots_prune(&freed, since, &err) < 0 ||
        layers_prune(&freed, since, &err) < 0 || shelves_prune(&freed, since, &err) < 0 ||
        repository_prune_uncommitted(&freed, since, &err) < 0 || workdir_open(&workdir, &err) < 0)
        return failed(&err);
    printf("freed %" PRIu64 " MiB\n", (freed + MIB - 1) / MIB);
    return EXIT_CLEAN;
}

int command_image(int argc, char **argv)
{
    static const char *const names[] = {"build", "list", "prune", NULL};
    static int (*const actions[])(int, char **) = {build_image, list_images, prune_images};
    int action = argc > 1 ? text_index(names, argv[1]) : -1;
    if (action >= 0)
        return actions[action](argc - 1, argv + 1);
    int outcome = flags_parse(&usage, NULL, 0, NULL, argc, argv);
    return outcome == FLAGS_PROCEED ? flags_mistake(&usage, "say build, list or prune") : outcome;
}
