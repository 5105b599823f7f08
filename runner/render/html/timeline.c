/* Each conversation step by step: the calls from the ledger, and the words from its transcript.
 *
 * The ledger names only a call's conversation, and two conversations can have one name. Those never
 * overlap, so each transcript takes as many entries of its name as it says it made. What is left,
 * which is the runner's own steps and all of an older report, goes on a track with no transcript.
 */
#include "base/text.h"
#include "runner/render/html/sections.h"
#include "runner/report/commands.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A report of a release has a conversation for each finding, with its id in the name. */
#define OLD_OPINION_PREFIX "second opinion on "

enum {
    TRACKS_SHOWN_MAX = 1000,
    UNFOLDED_TRACKS_MAX = 4,
    STEPS_SHOWN_MAX = 2000,
    ARGUMENTS_SHOWN_MAX = 32,
    SUBJECT_MAX = 160,
    BARS_MAX = 200,
};

/* One conversation on the timeline. */
struct track {
    const char *name;
    const struct transcript *transcript; /* or NULL */
    LIST_OF(const struct ledger_entry *) calls;
    size_t position; /* in the report, to keep the sort stable */
};

struct tracks {
    struct track *items;
    size_t count;
};

static void tracks_free(struct tracks *tracks)
{
    list_each (track, tracks)
        free(track->calls.items);
    free(tracks->items);
}

/* `waiting` has, for each name, the positions of the tracks that can still take calls. */
static void add_track(struct tracks *tracks, json_t *waiting, const char *name,
                      const struct transcript *transcript)
{
    size_t position = tracks->count;
    *list_add(tracks) =
        (struct track){.name = name, .transcript = transcript, .position = position};
    if (transcript && !transcript->calls)
        return;
    if (!json_object_get(waiting, name))
        json_object_set_new_nocheck(waiting, name, json_array());
    json_array_append_new(json_object_get(waiting, name), json_integer((json_int_t)position));
}

static double start_of(const struct track *track)
{
    return track->transcript && isfinite(track->transcript->started) ? track->transcript->started
                                                                     : -1;
}

static int compare_tracks(const void *first, const void *second)
{
    const struct track *a = first;
    const struct track *b = second;
    if (start_of(a) != start_of(b))
        return start_of(a) < start_of(b) ? -1 : 1;
    return a->position < b->position ? -1 : a->position > b->position;
}

static void list_tracks(struct tracks *tracks, const struct report *report)
{
    cleanup_json json_t *waiting = json_object();
    list_each (transcript, &report->conversations)
        add_track(tracks, waiting, transcript->name, transcript);
    list_each (entry, &report->ledger) {
        const char *name = text_or(entry->conversation, "unnamed");
        if (!tracks->items || json_array_size(json_object_get(waiting, name)) == 0)
            add_track(tracks, waiting, name, NULL);
        json_t *positions = json_object_get(waiting, name);
        struct track *track = &tracks->items[json_integer_value(json_array_get(positions, 0))];
        *list_add(&track->calls) = entry;
        if (track->transcript && (int64_t)track->calls.count == track->transcript->calls)
            json_array_remove(positions, 0);
    }
    list_sort(tracks, compare_tracks);
}

static bool is_time(double seconds)
{
    return seconds >= 0 && seconds < INT32_MAX;
}

/* The seconds that the whole width of a bar stands for; 0 if the report has no times. */
static double span_of(const struct report *report)
{
    double span = 0;
    list_each (transcript, &report->conversations)
        if (is_time(transcript->started) && is_time(transcript->seconds))
            span = LARGER(span, transcript->started + transcript->seconds);
    list_each (entry, &report->ledger)
        if (is_time(entry->started) && is_time(entry->seconds))
            span = LARGER(span, entry->started + entry->seconds);
    return span;
}

static void add_bar(struct html *html, const char *kind, double started, double seconds,
                    double span)
{
    if (is_time(started) && is_time(seconds))
        html_markup(html, "<rect class=\"%s\" x=\"%.1f%%\" width=\"%.1f%%\" height=\"100%%\"/>",
                    kind, SMALLER(100 * started / span, 99.7), LARGER(100 * seconds / span, 0.3));
}

/* It is an SVG because the content policy allows no `style` attribute to place a box with. */
static void add_bars(struct html *html, const struct track *track, double span)
{
    if (span < 0.001)
        return;
    html_markup(html, "<svg class=\"bars\" aria-hidden=\"true\">");
    if (track->transcript)
        add_bar(html, "model", track->transcript->started, track->transcript->seconds, span);
    for (size_t i = 0; i < SMALLER(track->calls.count, BARS_MAX); i++)
        add_bar(html, "call", track->calls.items[i]->started, track->calls.items[i]->seconds, span);
    html_markup(html, "</svg>");
}

static const char *subject_of(const struct ledger_entry *entry)
{
    static const char *const keys[] = {"command", "title",  "pattern", "path",
                                       "summary", "reason", "excerpt"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (json_text_at(entry->arguments, keys[i]))
            return json_text_at(entry->arguments, keys[i]);
    return "";
}

static void add_call_heading(struct html *html, const struct report *report,
                             const struct ledger_entry *entry)
{
    static const char *const places[] = {"head", "base", "both sides"};
    html_markup(html, "<b>");
    html_text(html, entry->tool, SUBJECT_MAX);
    html_markup(html, "</b> ");
    const char *subject = subject_of(entry);
    size_t length = strcspn(subject, "\n");
    cleanup_free char *first_line = xstrndup(subject, length);
    html_code(html, first_line, SUBJECT_MAX);
    if (!text_is_blank(subject + length))
        html_markup(html, "<span class=\"cut\">… more lines</span>");
    enum command_place place = ledger_place(entry);
    bool is_command = ledger_is_command(entry) || text_equal(entry->conversation, LEDGER_RUNNER);
    if (is_command || place != ON_HEAD)
        html_badge(html, TONE_PLAIN, "%s", places[place]);
    if (text_equal(entry->tool, LEDGER_FIX_CHECK))
        html_badge(html, TONE_PLAIN, "with a suggested fix");
    if (ledger_is_retry(report, entry))
        html_badge(html, TONE_PLAIN, "again");
    /* A command on both sides has two exit codes, and only its output has both. */
    if (entry->exit == NO_VALUE ? is_command : place != ON_BOTH)
        html_add_exit(html, entry->exit);
    if (entry->missing)
        html_badge(html, TONE_WARNING, "could not run");
    html_markup(html, " <span class=\"quiet\">");
    if (is_time(entry->started)) {
        html_markup(html, "at ");
        html_seconds(html, entry->started);
        html_markup(html, ", ");
    }
    html_markup(html, "%s", is_time(entry->seconds) ? "took " : "");
    html_seconds(html, entry->seconds);
    html_markup(html, "</span>");
}

static void add_arguments(struct html *html, json_t *arguments)
{
    size_t shown = 0;
    const char *key;
    json_t *value;
    json_object_foreach (arguments, key, value) {
        if (!html_admit(html, &shown, ARGUMENTS_SHOWN_MAX))
            break;
        cleanup_json json_t *hidden = json_hide_secrets(json_incref(value));
        cleanup_free char *printed = json_is_string(hidden) ? NULL : json_print(hidden, 0);
        const char *text = text_or(printed, json_string_value(hidden));
        bool is_short = strlen(text) < SUBJECT_MAX && !strchr(text, '\n');
        html_markup(html, "<p class=\"label\"><bdi>");
        html_text(html, key, SUBJECT_MAX);
        html_markup(html, "</bdi> ");
        if (is_short)
            html_code(html, text, SUBJECT_MAX);
        html_markup(html, "</p>");
        if (!is_short)
            html_block(html, text);
    }
    html_omitted(html, json_object_size(arguments), shown, "argument");
}

static void add_call(struct html *html, const struct report *report,
                     const struct ledger_entry *entry)
{
    html_markup(html, "<li><details><summary>");
    add_call_heading(html, report, entry);
    html_markup(html, "</summary><div class=\"body\">\n");
    add_arguments(html, entry->arguments);
    html_markup(html, "<p class=\"label\">Result</p>");
    html_add_output(html, entry->output, 0);
    if (entry->missing) {
        html_markup(html, "<p>It did not find ");
        html_code(html, entry->missing, HTML_LINE_MAX);
        html_markup(html, ".</p>\n");
    }
    if (entry->changed.count) {
        html_markup(html, "<p class=\"label\">Files that it changed</p>");
        html_code_list(html, &entry->changed, ITEMS_SHOWN_MAX, "file");
    }
    if (entry->network.count)
        html_add_hosts(html, &entry->network);
    html_markup(html, "</div></details></li>\n");
}

static void add_message(struct html *html, const struct transcript_message *message)
{
    html_markup(html, "<li class=\"message\"><p class=\"label\">%s</p>",
                message->speaker == SPEAKER_MODEL ? "The model" : "Glovebox");
    html_prose(html, message->text);
    html_markup(html, "</li>\n");
}

static bool comes_before(const struct transcript_message *message, const struct ledger_entry *call)
{
    return message->speaker == SPEAKER_MODEL ? message->turn <= call->turn
                                             : message->turn < call->turn;
}

static void add_steps(struct html *html, const struct report *report, const struct track *track)
{
    const struct transcript *transcript = track->transcript;
    size_t messages = transcript ? transcript->messages.count : 0;
    size_t count = messages + track->calls.count;
    size_t shown = 0;
    html_markup(html, "<ol class=\"steps\">\n");
    for (size_t call = 0, message = 0;
         shown < count && html_admit(html, &shown, STEPS_SHOWN_MAX);) {
        bool has_call = call < track->calls.count;
        if (message < messages && (!has_call || comes_before(&transcript->messages.items[message],
                                                             track->calls.items[call])))
            add_message(html, &transcript->messages.items[message++]);
        else if (has_call)
            add_call(html, report, track->calls.items[call++]);
    }
    html_markup(html, "</ol>\n");
    html_omitted(html, count, shown, "step");
}

static void add_track_heading(struct html *html, const struct track *track)
{
    static const char *const endings[] = {[DIALOGUE_FAILED] = "failed",
                                          [DIALOGUE_OVER_BUDGET] = "stopped at a limit",
                                          [DIALOGUE_FINISHED] = "finished"};
    const struct transcript *transcript = track->transcript;
    html_markup(html, "<b>");
    html_sentence(html, text_equal(track->name, LEDGER_RUNNER) ? "Setup and checks" : track->name);
    html_markup(html, "</b>");
    if (transcript)
        html_badge(html, transcript->ending == DIALOGUE_FINISHED ? TONE_PLAIN : TONE_WARNING, "%s",
                   endings[transcript->ending]);
    html_markup(html, " <span class=\"quiet\">");
    html_count(html, (int64_t)track->calls.count, transcript ? "call" : "step");
    if (transcript) {
        html_markup(html, " in ");
        html_count(html, transcript->turns, "turn");
        html_markup(html, " · ");
        html_seconds(html, transcript->seconds);
        html_markup(html, " · ");
        html_code(html, transcript->model, HTML_LINE_MAX);
    }
    html_markup(html, "</span>");
}

/* The finding that an accepted call of `verdict` judged, or NULL. */
static const struct finding *judged_by(const struct report *report, const struct ledger_entry *call)
{
    const char *rest = NULL;
    if (!text_equal(call->tool, "verdict"))
        return NULL;
    if (text_starts_with(text_or(call->output, ""), LEDGER_VERDICT_FOR))
        rest = call->output + strlen(LEDGER_VERDICT_FOR);
    else if (text_starts_with(text_or(call->conversation, ""), OLD_OPINION_PREFIX))
        rest = call->conversation + strlen(OLD_OPINION_PREFIX);
    cleanup_free char *id = rest ? xstrndup(rest, strcspn(rest, ".")) : NULL;
    return id ? finding_with_id(&report->findings, id) : NULL;
}

static void add_opinions(struct html *html, const struct page *page, const struct track *track)
{
    size_t shown = 0;
    list_each (call, &track->calls) {
        const json_t *arguments = (*call)->arguments;
        const struct finding *finding = judged_by(page->report, *call);
        if (!finding || !html_admit(html, &shown, ITEMS_SHOWN_MAX))
            continue;
        html_markup(html, "<p class=\"entry\">");
        html_badge(html, TONE_PLAIN, "%s", json_true_at(arguments, "keep") ? "upheld" : "rejected");
        html_add_finding_link(html, page, finding);
        html_markup(html, " ");
        html_sentence(html, json_text_at(arguments, "reason"));
        html_markup(html, "</p>\n");
    }
}

static void add_conversation(struct html *html, const struct page *page, const struct track *track,
                             double span, bool unfolded)
{
    const struct transcript *transcript = track->transcript;
    html_markup(html, "<details class=\"card track\"%s><summary>", unfolded ? " open" : "");
    add_track_heading(html, track);
    add_bars(html, track, span);
    html_markup(html, "</summary><div class=\"body\">\n");
    add_opinions(html, page, track);
    add_steps(html, page->report, track);
    if (transcript && transcript->messages_cut)
        html_remark(html, "The report had no room for %" PRId64 " more message%s.",
                    transcript->messages_cut, text_plural((size_t)transcript->messages_cut));
    if (transcript && transcript->reason) {
        html_markup(html, "<p><b>Why it ended:</b> ");
        html_sentence(html, transcript->reason);
        html_markup(html, "</p>\n");
    }
    html_markup(html, "</div></details>\n");
}

void html_add_timeline(struct html *html, const struct page *page)
{
    const struct report *report = page->report;
    CLEANUP(tracks_free) struct tracks tracks = {0};
    list_tracks(&tracks, report);
    bool lacks_transcript = false;
    list_each (track, &tracks)
        lacks_transcript |= !track->transcript && !text_equal(track->name, LEDGER_RUNNER);
    double span = span_of(report);
    if (!tracks.count)
        html_remark(html, "The report records no command and no conversation.");
    if (lacks_transcript)
        html_remark(html, "Older versions of Glovebox recorded only the calls, so this report "
                          "lacks the model’s words, when each call began, and how a conversation "
                          "ended.");
    if (span > 0)
        html_remark(html,
                    "Each bar spans the run. Strong marks are calls, and the faint part is "
                    "time spent waiting for the model.%s",
                    report->shards.count ? " Times count from the start of each shard." : "");
    size_t shown = 0;
    list_each (track, &tracks)
        if (html_admit(html, &shown, TRACKS_SHOWN_MAX))
            add_conversation(html, page, track, span, tracks.count <= UNFOLDED_TRACKS_MAX);
    html_omitted(html, tracks.count, shown, "conversation");
}
