/* The sandbox as its callers see it: disposable VMs that know nothing of GitHub or models.
 *
 * A sandbox, a drive and a frozen state may be shared by threads; a box belongs to one at a time.
 * Every call has a deadline and ends on cancellation (base/task.h). Close them in reverse order. */
#pragma once

#include "base/buf.h"
#include "base/deadline.h"
#include "base/workdir.h"
#include "sandbox/policy/network.h"
#include "sandbox/vm/size.h"
#include "sandbox/wire/wire.h"

/* Where a box shows its drive, writable through an overlay. */
#define BOX_WORK_FOLDER WIRE_WORK_FOLDER

/* What really runs. The strings live as long as the sandbox. */
struct sandbox_facts {
    const char *vmm;
    const char *accel; /* "kvm" or "tcg" */
    const char *image;
    struct vm_size size;
};

struct sandbox;

/* Checks every prerequisite, naming a missing one with its remedy, and chooses the image and the
 * acceleration. Takes milliseconds once the cache is warm. Borrows `options` and `workdir`. */
MUST_CHECK int sandbox_open(struct sandbox **out, const struct sandbox_options *options,
                            const struct workdir *workdir, struct error *err);
struct sandbox_facts sandbox_facts(const struct sandbox *sandbox);
/* How many more VMs the host's free memory holds, which may be none. Each counts as its reserved
 * memory (vm/size.h), or as the most that a VM of this run has taken, if that is more. */
size_t sandbox_vms_that_fit(const struct sandbox_options *options);
/* Refuses an outsider's code (from a fork, Dependabot or a report file) if the VMs are emulated and
 * the operator did not choose that. `where` names the place for that choice. */
MUST_CHECK int sandbox_admit_outsider(const struct sandbox *sandbox, const char *where,
                                      struct error *err);
/* Adds every network decision of the run so far. */
void sandbox_network_totals(struct sandbox *sandbox, struct network_log *out);
void sandbox_close(struct sandbox *sandbox);
DEFINE_CLEANUP(struct sandbox, sandbox_close)

/* A read-only drive, packed from a stream of entries that never become files on the host. */
struct drive;

/* The usual modification time of every entry: the start of the year 2000, which is older than any
 * build and fits a ZIP file. */
#define DRIVE_MTIME 946684800

enum drive_entry_kind {
    DRIVE_FOLDER,
    DRIVE_FILE,
    DRIVE_EXECUTABLE,
    DRIVE_SYMLINK,
    DRIVE_NEWER_FILE, /* written two seconds after the others, as git wants its index to be */
    DRIVE_DELETED,    /* hides what the drive underneath has at this path */
};

MUST_CHECK int drive_begin(struct drive **out, struct sandbox *sandbox, struct error *err);
/* Gives the entries another time than DRIVE_MTIME. Call it before the first is added. */
void drive_set_mtime(struct drive *drive, int64_t seconds);
int64_t drive_mtime(const struct drive *drive);
/* `path` is relative, in any bytes; missing parents are implied. A link's content is its target.
 * A file's `content` may be NULL, and then follows through drive_write. */
MUST_CHECK int drive_add(struct drive *drive, enum drive_entry_kind kind, const char *path,
                         const void *content, size_t length, struct error *err);
MUST_CHECK int drive_write(struct drive *drive, const void *bytes, size_t length,
                           struct error *err);
MUST_CHECK int drive_finish(struct drive *drive, struct error *err);

/* Makes the guest see the drive on top of a saved one with the same owner. No VMM may have been
 * started on it yet. */
MUST_CHECK int drive_stack(struct drive *drive, const char *lower_path, struct error *err);
/* Begins another drive in the same sandbox. */
MUST_CHECK int drive_begin_like(struct drive **out, const struct drive *like, struct error *err);
/* Keeps a finished drive at `path`, in the run's folder. */
MUST_CHECK int drive_save(const struct drive *drive, const char *path, struct error *err);
/* The user id that its files have in the guest. */
int drive_owner(const struct drive *drive);
void drive_close(struct drive *drive);
DEFINE_CLEANUP(struct drive, drive_close)

/* What a box left on its disk, to be shown again in other boxes (sandbox/layer.h). */
struct layer;
/* A gate for boxes that have another network policy than the sandbox's. */
struct gate;

/* The gate lives as long as the sandbox, and counts in its totals. `policy` is not kept. */
MUST_CHECK int sandbox_add_gate(struct gate **out, struct sandbox *sandbox,
                                const struct network_policy *policy, struct error *err);

enum { BOX_LAYERS_MAX = WIRE_LOWER_DRIVE_SLOT };

/* What a box has beyond the image. All zeros is nothing. The struct is copied; what it points to
 * must outlive the box and whatever is frozen from it. */
struct box_spec {
    const struct drive *drive;
    /* Lowest first. They lie over the image and under the drive. */
    const struct layer *layers[BOX_LAYERS_MAX];
    size_t layer_count;
    struct gate *gate;  /* in place of the sandbox's own */
    struct strings env; /* NAME=VALUE, over the image's and under the options' */
    const char *path;   /* folders that go before PATH, joined by colons */
};

/* One running VM. */
struct box;
/* A VM's memory, processes and disk, private to this run, from which clones start. */
struct frozen_box;

enum box_use {
    BOX_TO_SAVE, /* it can be frozen, or become a layer */
    BOX_LIGHT,   /* it cannot, but starts sooner and shares memory with others */
};

/* Starts a fresh VM. */
MUST_CHECK int box_start_from(struct box **out, struct sandbox *sandbox,
                              const struct box_spec *spec, enum box_use use, struct error *err);
/* A box to save, with nothing but a drive, which may be NULL. */
MUST_CHECK int box_start(struct box **out, struct sandbox *sandbox, const struct drive *drive,
                         struct error *err);
/* The same for a light box. */
MUST_CHECK int box_start_light(struct box **out, struct sandbox *sandbox, const struct drive *drive,
                               struct error *err);
/* A light box for a drive that has only been begun. `pack` finishes it while the VMM loads. */
MUST_CHECK int box_start_packing(struct box **out, struct sandbox *sandbox,
                                 const struct drive *drive,
                                 int (*pack)(void *context, struct error *err), void *context,
                                 struct error *err);
/* Saves the box and frees it as box_stop does, also on failure. ENOTSUP means that this VMM cannot,
 * or that the box is light or a clone, and the caller must repeat its preparation in each new box.
 */
MUST_CHECK int box_freeze(struct frozen_box **out, struct box *box, struct error *err);
/* Starts a light copy, with its processes running, new randomness and the right time. */
MUST_CHECK int box_clone(struct box **out, const struct frozen_box *frozen, struct error *err);
/* The same, but it copies all of the memory and the disk, so that it can become a layer. */
MUST_CHECK int box_copy(struct box **out, const struct frozen_box *frozen, struct error *err);
void frozen_box_free(struct frozen_box *frozen);
DEFINE_CLEANUP(struct frozen_box, frozen_box_free)
/* Sets what it may ask of its gate's `learned` hosts. They are closed in every box that
 * starts, also in a clone of one that had them. */
void box_set_learned_access(struct box *box, enum learned_access access);
void box_stop(struct box *box);
DEFINE_CLEANUP(struct box, box_stop)

#define BOX_COMMAND_MAX (120 * KIB) /* all of argv */
#define BOX_FILE_MAX (16 * MIB)

struct box_command {
    const char *const *argv; /* NULL-terminated; argv[0] is looked up on the guest's PATH */
    const char *folder;      /* NULL is / */
    bool as_root;            /* whatever the options' user */
    int64_t timeout_ms;
    size_t output_max; /* of longer output, the start and the end are kept */
    /* If set, it gets all output as it comes (`stream` is 1 or 2), and the result holds none. */
    void (*on_output)(void *context, int stream, const char *bytes, size_t length);
    void *context;
};

enum box_ending {
    BOX_EXITED,    /* by itself or by a signal */
    BOX_TIMED_OUT, /* we ended it and its children; the box lives */
    BOX_LOST,      /* the VM crashed, hung, broke the protocol or lost writes: start another */
};

struct box_result {
    enum box_ending ending;
    int exit_code;   /* with BOX_EXITED; 128 + N for signal N, 127 for no such program */
    char *output;    /* stdout and stderr as they came: UTF-8, never NULL */
    char *note;      /* NULL, or what else a reader must know: why the box was lost, a full disk */
    bool host_fault; /* `note` is box_host_fault() */
    struct network_log network; /* the decisions made while it ran */
};

/* Runs as the options' user with stdin at /dev/null. It returns when the command itself ends; what
 * that started in the background lives on. Nothing that a guest does is an error: only cancellation
 * and our own failures are. */
MUST_CHECK int box_run(struct box *box, const struct box_command *command, struct box_result *out,
                       struct error *err);
void box_result_free(struct box_result *result);
#define cleanup_box_result CLEANUP(box_result_free)

/* Appends a regular file, by absolute path. If `out` has no room for it all, the start is read and
 * `out->overflowed` is set. After an error, box_is_lost() tells a bad path from a dead VM. */
MUST_CHECK int box_read_file(struct box *box, const char *path, struct buf *out, struct error *err);
/* Writes as the options' user. Creates missing parents. An existing file keeps its mode. */
MUST_CHECK int box_write_file(struct box *box, const char *path, const void *content, size_t length,
                              struct error *err);
/* Has the guest watch these files too, by absolute path, also in later copies of the box. Returns
 * false only if it says that no watched file has been opened so far. */
bool box_watch_files(struct box *box, const struct strings *paths);
bool box_is_lost(const struct box *box);
/* NULL, unless the box was lost because the runner's own disk refused a write, or its own memory
 * ran out. Then it lends a clause that names the cause and the remedy. A guest cannot claim this,
 * though it can cause it. */
const char *box_host_fault(const struct box *box);
