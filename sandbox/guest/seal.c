/* Makes the scratch disk a layer. Nothing runs in the VM afterwards, so the overlays' own folders
 * (root.c) can be edited under them. */
#include "base/io.h"
#include "base/text.h"
#include "sandbox/guest/boot.h"
#include "sandbox/guest/groups.h"

#include <dirent.h>
#include <errno.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>
#include <unistd.h>

#define OPAQUE "trusted.overlay.opaque"

DEFINE_CLEANUP(DIR, closedir)

static bool is_subfolder(const struct dirent *entry)
{
    return entry->d_type == DT_DIR && !text_equal(entry->d_name, ".") &&
           !text_equal(entry->d_name, "..");
}

/* `path` starts with ROOT_CHANGES, which is also where the image is mounted. */
static bool exists_below(const char *path)
{
    bool found = access(path, F_OK) == 0;
    for (int i = 0; i < WIRE_LAYERS_MAX && !found; i++) {
        cleanup_free char *in_layer = xasprintf("layer%d/%s", i, path);
        found = access(in_layer, F_OK) == 0;
    }
    return found;
}

/* The kernel marks a new folder as opaque, only to save itself lookups. In another stack that mark
 * would hide what other layers have in a folder of the same name. */
static void unmark_new_folders(const char *path)
{
    cleanup_free char *on_disk = xasprintf("scratch/%s", path);
    if (!exists_below(path)) {
        lremovexattr(on_disk, OPAQUE);
        return;
    }
    CLEANUP(closedir_at) DIR *folder = opendir(on_disk);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        cleanup_free char *inner = xasprintf("%s/%s", path, entry->d_name);
        if (is_subfolder(entry))
            unmark_new_folders(inner);
    }
}

static bool leads_to_any(const char *path, const struct strings *kept)
{
    list_each (item, kept)
        if (text_starts_with(*item, path) && (*item)[strlen(path)] == '/')
            return true;
    return false;
}

static int remove_others(const char *path, const struct strings *kept, struct error *err)
{
    CLEANUP(closedir_at) DIR *folder = opendir(path);
    lremovexattr(path, OPAQUE);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        cleanup_free char *inner = xasprintf("%s/%s", path, entry->d_name);
        if ((entry->d_type == DT_DIR && !is_subfolder(entry)) || strings_contain(kept, inner))
            continue;
        if ((is_subfolder(entry) && leads_to_any(inner, kept) ? remove_others(inner, kept, err)
                                                              : folder_remove(inner, err)) < 0)
            return -1;
    }
    return 0;
}

static int keep_only(struct wire_field paths, struct error *err)
{
    cleanup_strings struct strings kept = {0};
    for (struct wire_field path; wire_take(&path, &paths);)
        *list_add(&kept) =
            text_starts_with(path.bytes, WIRE_WORK_FOLDER "/")
                ? xasprintf("scratch/" WORK_CHANGES "%s", path.bytes + strlen(WIRE_WORK_FOLDER))
                : xasprintf("scratch/" ROOT_CHANGES "%s", path.bytes);
    /* A deleted file keeps its blocks for as long as the overlay remembers it. */
    if (file_append("/proc/sys/vm/drop_caches", "2", 1, err) < 0 ||
        remove_others("scratch/" ROOT_CHANGES, &kept, err) < 0 ||
        remove_others("scratch/" WORK_CHANGES, &kept, err) < 0)
        return -1;
    return remove_others("scratch/" DOCKER_FOLDER, &kept, err);
}

int serve_seal(struct agent *agent, struct agent_request *request, struct error *err)
{
    groups_kill_all();
    if (request->fields.length && keep_only(request->fields, err) < 0)
        return -1;
    unmark_new_folders(ROOT_CHANGES);
    /* Only the sync reports a write that failed; only the freeze keeps later ones out. */
    if (syncfs(agent->scratch_fd) < 0)
        return error_set(err, errno, "write the VM's disk out");
    /* Deleted files then take no room in the layer, if the VMM can discard. */
    ioctl(agent->scratch_fd, FITRIM, &(struct fstrim_range){.len = UINT64_MAX});
    if (ioctl(agent->scratch_fd, FIFREEZE, 0) < 0)
        return error_set(err, errno, "freeze the VM's disk");
    return 0;
}
