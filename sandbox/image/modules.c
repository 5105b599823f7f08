/* The initramfs has two folders of modules. The guest loads all of WIRE_MODULES_FOLDER at boot.
 * It loads one of WIRE_OPTIONAL_MODULES_FOLDER only when its kernel asks for it, because loading
 * is slow under emulation and few projects need these. They cannot lie in the image, which may be
 * anyone's and outlives a kernel.
 *
 * The kernel asks by name or by alias. We resolve both here, with the dependencies, and give the
 * guest an index (wire/modules.h). */
#include "sandbox/image/modules.h"

#include "base/text.h"
#include "sandbox/image/archives.h"
#include "sandbox/wire/modules.h"
#include "sandbox/wire/wire.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* In the order of loading. */
static const char *const boot_modules[] = {
    "virtio_ring",
    "virtio",
    "virtio_mmio",
    "virtio_console",
    "virtio_blk",
    "squashfs",
    "overlay",
    "vsock",
    "vmw_vsock_virtio_transport_common",
    "vmw_vsock_virtio_transport",
};

/* What containers' networks need, with iptables of either kind or nftables. */
static const char *const optional_modules[] = {
    "bridge",        "br_netfilter",    "veth",         "dummy",           "nf_conntrack_netlink",
    "nft_compat",    "nft_chain_nat",   "nft_ct",       "nft_masq",        "nft_nat",
    "nft_fib_ipv4",  "nft_fib_ipv6",    "nft_fib_inet", "iptable_filter",  "iptable_nat",
    "iptable_raw",   "ip6table_filter", "ip6table_nat", "ip6table_raw",    "ipt_REJECT",
    "xt_MASQUERADE", "xt_addrtype",     "xt_comment",   "xt_conntrack",    "xt_mark",
    "xt_multiport",  "xt_nat",          "xt_tcpudp",    "ip_set_hash_net", "xt_set",
};

enum { DEPENDENCY_DEPTH_MAX = 16 };

void modules_free(struct modules *modules)
{
    list_each (module, modules) {
        free(module->name);
        buf_free(&module->content);
    }
    free(modules->items);
    *modules = (struct modules){0};
}

void modules_describe(struct hasher *hasher)
{
    for (size_t i = 0; i < COUNT_OF(boot_modules); i++)
        hasher_add_text(hasher, boot_modules[i]);
    for (size_t i = 0; i < COUNT_OF(optional_modules); i++)
        hasher_add_text(hasher, optional_modules[i]);
}

static int find(const struct module **out, const struct modules *all, const char *name,
                struct error *err)
{
    list_each (module, all) {
        if (text_equal(module->name, name)) {
            *out = module;
            return 0;
        }
    }
    return error_set(err, 0, "the kernel has no module %s", name);
}

static bool read_at(void *out, size_t size, const struct buf *file, uint64_t offset)
{
    if (offset > file->length || size > file->length - offset)
        return false;
    memcpy(out, file->data + offset, size);
    return true;
}

static bool find_modinfo(Elf64_Shdr *out, const struct buf *file)
{
    static const char wanted[] = ".modinfo";
    Elf64_Ehdr head;
    Elf64_Shdr names;
    if (!read_at(&head, sizeof head, file, 0) ||
        !read_at(&names, sizeof names, file, head.e_shoff + head.e_shstrndx * sizeof names))
        return false;
    for (size_t i = 0; i < head.e_shnum; i++) {
        char name[sizeof wanted];
        if (read_at(out, sizeof *out, file, head.e_shoff + i * sizeof *out) &&
            read_at(name, sizeof name, file, names.sh_offset + out->sh_name) &&
            memcmp(name, wanted, sizeof wanted) == 0)
            return out->sh_offset <= file->length && out->sh_size <= file->length - out->sh_offset;
    }
    return false;
}

/* Adds the comma-separated values of each `prefix`VALUE string in the module's description. */
static int read_modinfo(struct strings *values, const struct module *module, const char *prefix,
                        struct error *err)
{
    Elf64_Shdr section;
    if (!find_modinfo(&section, &module->content))
        return error_set(err, 0, "the kernel's module %s is damaged", module->name);
    const char *start = module->content.data + section.sh_offset;
    for (const char *at = start; at < start + section.sh_size; at += strlen(at) + 1) {
        if (!text_starts_with(at, prefix))
            continue;
        cleanup_free char *copy = xstrdup(at + strlen(prefix));
        for (char *rest = copy, *value; (value = strsep(&rest, ","));)
            if (*value)
                strings_add(values, value);
    }
    return 0;
}

/* Adds the module after all that it depends on, leaving out those that `order` already has. */
static int add_in_order(struct strings *order, const struct modules *all, const char *name,
                        unsigned depth, struct error *err)
{
    const struct module *module = NULL;
    cleanup_strings struct strings needed = {0};
    if (strings_contain(order, name))
        return 0;
    if (depth > DEPENDENCY_DEPTH_MAX)
        return error_set(err, 0, "the kernel's module %s depends on itself", name);
    if (find(&module, all, name, err) < 0 || read_modinfo(&needed, module, "depends=", err) < 0)
        return -1;
    list_each (other, &needed)
        if (add_in_order(order, all, *other, depth + 1, err) < 0)
            return -1;
    strings_add(order, name);
    return 0;
}

static int add_to_index(struct buf *index, const struct modules *all, const struct module *module,
                        struct error *err)
{
    cleanup_strings struct strings keys = {0};
    cleanup_strings struct strings order = {0};
    strings_add(&keys, module->name);
    if (read_modinfo(&keys, module, "alias=", err) < 0 ||
        add_in_order(&order, all, module->name, 0, err) < 0)
        return -1;
    list_each (key, &keys) {
        module_key_normalise(*key);
        buf_add_text(index, *key);
        list_each (name, &order)
            buf_printf(index, " %s", *name);
        buf_add_char(index, '\n');
    }
    return 0;
}

struct archive_plan {
    LIST_OF(struct cpio_entry) entries;
    struct strings paths; /* which the entries borrow */
};

static void archive_plan_free(struct archive_plan *plan)
{
    free(plan->entries.items);
    strings_free(&plan->paths);
}

/* Takes over `path`. With no content it is a folder. */
static void plan_entry(struct archive_plan *plan, char *path, const struct buf *content)
{
    *list_add(&plan->paths) = path;
    *list_add(&plan->entries) =
        (struct cpio_entry){path, content ? S_IFREG | 0644 : S_IFDIR | 0755, content};
}

int modules_archive(struct buf *out, const struct modules *all, struct error *err)
{
    CLEANUP(archive_plan_free) struct archive_plan plan = {0};
    const struct module *module = NULL;
    plan_entry(&plan, xstrdup(WIRE_MODULES_FOLDER), NULL);
    for (size_t i = 0; i < COUNT_OF(boot_modules); i++) {
        if (find(&module, all, boot_modules[i], err) < 0)
            return -1;
        plan_entry(&plan, xasprintf(WIRE_MODULES_FOLDER "/%02zu-%s.ko", i, module->name),
                   &module->content);
    }

    cleanup_strings struct strings optional = {0};
    cleanup_buf struct buf index = {.max = WIRE_MODULE_INDEX_MAX};
    for (size_t i = 0; i < COUNT_OF(optional_modules); i++)
        if (add_in_order(&optional, all, optional_modules[i], 0, err) < 0)
            return -1;
    plan_entry(&plan, xstrdup(WIRE_OPTIONAL_MODULES_FOLDER), NULL);
    list_each (name, &optional) {
        if (find(&module, all, *name, err) < 0 || add_to_index(&index, all, module, err) < 0)
            return -1;
        plan_entry(&plan, xasprintf(WIRE_OPTIONAL_MODULES_FOLDER "/%s.ko", *name),
                   &module->content);
    }
    if (index.overflowed)
        return error_set(err, 0, "the index of kernel modules is larger than %zu bytes", index.max);
    plan_entry(&plan, xstrdup(WIRE_MODULE_INDEX), &index);
    return cpio_write(out, plan.entries.items, plan.entries.count, err);
}
