/* What the runner and glovebox-git say to each other, over a pair of pipes.
 *
 * The runner sends one request. glovebox-git answers with any number of replies, and ends with
 * REPLY_DONE or REPLY_FAILED. It keeps nothing between requests, so the runner can kill it at any
 * time and start another. It parses a stranger's objects, so the runner checks every reply.
 *
 * A message is a type, a length and fields (sandbox/wire/wire.h). Below, "->" leads to the fields
 * of the request's REPLY_ITEM messages. An absent text or id is empty. */
#pragma once

#include "base/buf.h"
#include "base/deadline.h"
#include "runner/git/object_id.h"
#include "sandbox/wire/wire.h"

#define MESSAGE_MAX (256 * KIB)
/* Longer content travels in pieces of this size. */
#define DATA_PIECE_MAX (128 * KIB)

enum message_type {
    /* depth, ref, cached tip -> enum fetch_outcome, tip */
    REQUEST_FETCH_DEFAULT,
    /* depth, whether to ask by id, ref and id of the head, the base and the trusted commit
     * -> enum fetch_outcome, FOUND_COUNT commits */
    REQUEST_FETCH,
    /* whether to try all branches too, ids... -> each id that is there afterwards */
    REQUEST_FETCH_COMMITS,
    /* the repository's name; name and expression of the head, the base and the trusted commit
     * -> FOUND_COUNT commits */
    REQUEST_RESOLVE,
    /* target, head, merge base -> the merge, which it writes, unless they conflict */
    REQUEST_MERGE,
    /* commit -> its tree, its count of entries, whether it has submodules */
    REQUEST_CHECK,
    /* commit, path, most bytes, whether the start of a longer file will do -> data */
    REQUEST_READ_FILE,
    /* commit, most bytes, paths... -> for each its length, or 0 if it cannot be read, and data */
    REQUEST_READ_FILES,
    /* commit, most paths -> path */
    REQUEST_LIST_FILES,
    /* commit -> path, mode and id of each file, link and submodule */
    REQUEST_LIST_ENTRIES,
    /* commit, path -> the members of struct path_attributes */
    REQUEST_ATTRIBUTES,
    /* head, merge base, most bytes -> data */
    REQUEST_MESSAGES,
    /* head, base, whether only identical files count as renamed -> path, blob, mode of each side */
    REQUEST_LIST_CHANGE,
    /* path, blob, mode and encoding of each side -> enum patch_kind and each side's content flags;
     * then for each hunk its start and lines on each side, its place, its length, and its text as
     * data */
    REQUEST_PATCH,
    /* path, blob, mode, encoding -> data */
    REQUEST_READ_TEXT,
    /* commit -> path, commit */
    REQUEST_LIST_SUBMODULES,
    /* commit -> path, URL */
    REQUEST_SUBMODULE_URLS,
    /* commit -> SHA-256, size */
    REQUEST_LIST_POINTERS,
    /* merge base, default branch's tip, cached commit, most differences -> the commit whose packed
     * checkout to build on, if any */
    REQUEST_PLAN_CHECKOUT,
    /* scratch folder, commit, default branch's tip -> entries, as for REQUEST_PACK */
    REQUEST_PACK_DEFAULT,
    /* scratch folder, head, merge base, enum side, enum checkout_git, enum pack_part, the files'
     * time, commit and folder of the checkout to build on (for PACK_HISTORY, the folder is
     * PACK_TREE's scratch), folder of LFS objects, path and commit of each submodule
     * -> enum drive_entry_kind, path, size, and the content as data; and REPLY_HISTORY_FILE */
    REQUEST_PACK,

    /* From the runner, after REPLY_HTTP: whether the server's reply is in its descriptor. */
    REQUEST_RESUME,

    REPLY_ITEM,
    REPLY_DATA,         /* a piece of content, not framed as a field */
    REPLY_HISTORY_FILE, /* enum history_file, length, and the content as data */
    REPLY_HTTP, /* the length of a request to upload-pack, which follows as data; 0 lists refs */
    REPLY_ASKING_BY_ID,
    REPLY_DONE,
    REPLY_FAILED, /* errno value, whether the user must put it right, message */
};

/* A fetching glovebox-git reads what the server sent from these. */
enum { SERVER_REFS_FD = 3, SERVER_REPLY_FD = 4 };

/* The commits that a fetch or a local lookup finds, in the order of their reply. */
enum { FOUND_HEAD, FOUND_TARGET, FOUND_TRUSTED, FOUND_MERGE_BASE, FOUND_COUNT };

enum fetch_outcome {
    FETCH_DONE,
    FETCH_TOO_SHALLOW,
    FETCH_REWRITTEN, /* the default branch no longer reaches the cached tip */
};

/* One end of the pipes. Set the descriptors with channel_new. */
struct channel {
    int in_fd;
    int out_fd;
    struct buf inbox;
    size_t taken; /* of the inbox */
    struct buf outbox;
};

/* A received message. It borrows from its channel, until the next one. */
struct message {
    enum message_type type;
    struct wire_field rest;
    bool malformed; /* stays set, so that a reader takes all its fields and checks once */
};

struct channel channel_new(int in_fd, int out_fd);
/* Queues a message. The queue is written when it is long, and by channel_flush. */
MUST_CHECK int channel_send(struct channel *channel, enum message_type type, const void *payload,
                            size_t length, struct deadline deadline, struct error *err);
MUST_CHECK int channel_flush(struct channel *channel, struct deadline deadline, struct error *err);
/* The other end's going away is EPIPE, and a message of no known type or size is EPROTO. */
MUST_CHECK int channel_receive(struct channel *channel, struct message *out,
                               struct deadline deadline, struct error *err);
void channel_close(struct channel *channel);

/* NULL is sent as an empty text. */
void put_text(struct buf *fields, const char *text);
void put_number(struct buf *fields, uint64_t number);

/* A field that is missing or out of bounds marks the message, and reads as empty or 0. */
NEVER_NULL const char *take_text(struct message *message);
uint64_t take_number(struct message *message, uint64_t max);
struct object_id take_id(struct message *message);
struct object_id take_optional_id(struct message *message);
