/* Weighs samples by time. A sample stands until the next one, unless that is so late that the log
 * has a gap: then it stands for the usual interval around it, and the rest counts for nothing. */
#include "gpustat/history.h"

#include "model/cluster/site_types.h"

#include <stdlib.h>
#include <string.h>

#define GAP_FACTOR 3
#define SHORTEST_GAP_MS ((int64_t)10 * 60 * 1000)
#define NEIGHBOURS 16 /* intervals on each side that the usual one is the median of */
/* Samples that follow one another sooner, as those of overlapping writers do, count as one. */
#define BURST_MS 30000
#define MAX_STEPS 1024

static int64_t *times_of(const struct gpustat_timeline *timeline)
{
    return (int64_t *)(void *)timeline->times.data;
}

static struct gpustat_timeline *timeline_of(struct gpustat_history *history, const char *cluster)
{
    bool added = false;
    struct gpustat_timeline *timeline =
        gpustat_group(history->pool, &history->timelines, sizeof *timeline,
                      (const char *[]){cluster, NULL, NULL}, &added);
    if (timeline && added)
        timeline->cluster = gpustat_copy(history->pool, cluster, strlen(cluster));
    return timeline;
}

void gpustat_history_note_time(struct gpustat_history *history, const char *cluster,
                               int64_t time_ms)
{
    struct gpustat_timeline *timeline = timeline_of(history, cluster);
    if (!timeline || !gpustat_list_admits(gpustat_cluster_filter(history->query), cluster))
        return;
    gpustat_put_bytes(&timeline->times, (const char *)&time_ms, sizeof time_ms);
    history->pool->failed |= timeline->times.failed;
}

/* Adds the intervals that lead away from a sample, forward or back. Returns the new count. */
static size_t add_intervals(const struct gpustat_timeline *timeline, size_t from, bool forward,
                            int64_t *intervals, size_t count)
{
    const int64_t *times = times_of(timeline);
    size_t end = count + NEIGHBOURS, left = forward ? timeline->count - 1 - from : from;
    int64_t mark = times[from];
    for (size_t step = 1; step <= left && step <= MAX_STEPS && count < end; step++) {
        int64_t time = times[forward ? from + step : from - step];
        if (llabs(time - mark) >= BURST_MS) {
            intervals[count++] = llabs(time - mark);
            mark = time;
        }
    }
    return count;
}

static int64_t usual_interval(const struct gpustat_timeline *timeline, size_t position)
{
    int64_t intervals[2 * NEIGHBOURS];
    size_t count = add_intervals(timeline, position, false, intervals, 0);
    bool is_last = position + 1 == timeline->count;
    if (!is_last)
        count = add_intervals(timeline, position + 1, true, intervals, count);
    qsort(intervals, count, sizeof *intervals, gpustat_compare_int64);
    if (count == 0)
        return SHORTEST_GAP_MS;
    /* The log's only interval may be a gap itself. */
    return is_last && count == 1 ? gpustat_min(intervals[0], SHORTEST_GAP_MS)
                                 : intervals[(count - 1) / 2];
}

static int64_t weight_of(const struct gpustat_timeline *timeline, size_t position)
{
    const int64_t *times = times_of(timeline);
    if (position + 1 == timeline->count)
        return timeline->last_weight;
    int64_t next = times[position + 1] - times[position];
    if (next <= SHORTEST_GAP_MS)
        return next;
    int64_t usual = usual_interval(timeline, position);
    return next <= GAP_FACTOR * usual ? next : usual;
}

void gpustat_history_settle(struct gpustat_history *history, int64_t now)
{
    const struct gpustat_query *query = history->query;
    int64_t first = INT64_MAX, end = 0;
    for (size_t t = 0; t < history->timelines.count; t++) {
        struct gpustat_timeline *timeline = history->timelines.items[t];
        int64_t *times = times_of(timeline);
        size_t all = timeline->times.length / sizeof *times;
        if (all == 0)
            continue;
        qsort(times, all, sizeof *times, gpustat_compare_int64);
        for (size_t i = 0; i < all; i++)
            if (i == 0 || times[i] != times[timeline->count - 1])
                times[timeline->count++] = times[i];
        timeline->counted = gpustat_alloc(history->pool, timeline->count, sizeof(bool));
        first = gpustat_min(first, times[0]);
        /* The latest sample says nothing of the future. */
        size_t last = timeline->count - 1;
        int64_t usual = last ? gpustat_min(usual_interval(timeline, last), times[last] - times[0])
                             : SHORTEST_GAP_MS;
        timeline->last_weight = gpustat_min(usual, gpustat_max(now * 1000 - times[last], 1000));
        end = gpustat_max(end, times[last] + timeline->last_weight);
    }
    history->since_ms = query->since ? query->since * 1000 : gpustat_min(first, end);
    history->until_ms = query->since ? gpustat_max(end, now * 1000) : end;
    if (query->until)
        history->until_ms = query->until * 1000;
}

/* The sample's position in its timeline, or the timeline's count. */
static size_t position_of(const struct gpustat_timeline *timeline, int64_t time_ms)
{
    const int64_t *found = timeline->count ? bsearch(&time_ms, times_of(timeline), timeline->count,
                                                     sizeof time_ms, gpustat_compare_int64)
                                           : NULL;
    return found ? (size_t)(found - times_of(timeline)) : timeline->count;
}

bool gpustat_history_wants(struct gpustat_history *history, const char *cluster, int64_t time_ms)
{
    if (time_ms >= history->until_ms || history->since_ms >= history->until_ms)
        return false;
    const struct gpustat_timeline *timeline = timeline_of(history, cluster);
    size_t position = timeline ? position_of(timeline, time_ms) : 0;
    return timeline && position < timeline->count && !timeline->counted[position] &&
           time_ms + weight_of(timeline, position) > history->since_ms;
}

static void add_weight(const struct gpustat_history *history, struct gpustat_weighted *sum,
                       int64_t value)
{
    sum->all += history->weight.all * (double)value;
    for (size_t i = history->first_step; i <= history->last_step; i++)
        sum->steps[i] += history->weight.steps[i] * (double)value;
}

void gpustat_history_begin(struct gpustat_history *history, const char *cluster, int64_t time_ms)
{
    struct gpustat_timeline *timeline = history->timeline = timeline_of(history, cluster);
    if (!timeline)
        return;
    size_t position = position_of(timeline, time_ms);
    int64_t period = history->until_ms - history->since_ms, start = time_ms - history->since_ms;
    int64_t end = gpustat_min(period, start + weight_of(timeline, position));
    const int64_t steps = GPUSTAT_SERIES_LENGTH;
    /* The sample that is in force when the period starts counts from then on. */
    start = gpustat_max(start, 0);
    history->weight.all = (double)(end - start);
    history->first_step = (size_t)(start * steps / period);
    history->last_step = (size_t)((end * steps - 1) / period);
    for (int64_t i = (int64_t)history->first_step; i <= (int64_t)history->last_step; i++)
        history->weight.steps[i] = (double)(gpustat_min(end * steps, (i + 1) * period) -
                                            gpustat_max(start * steps, i * period));
    history->latest_ms = gpustat_max(history->latest_ms, time_ms);
    timeline->counted[position] = true;
    timeline->samples++;
    add_weight(history, &timeline->weight, 1);
}

static struct gpustat_track *track_of(struct gpustat_history *history, const char *name,
                                      const char *type, bool inferred)
{
    bool added = false;
    struct gpustat_track *track =
        gpustat_group(history->pool, &history->timeline->tracks, sizeof *track,
                      (const char *[]){name, type, inferred ? "inferred" : NULL}, &added);
    if (track && added) {
        track->name = name ? gpustat_copy(history->pool, name, strlen(name)) : NULL;
        track->type = gpustat_copy(history->pool, type, strlen(type));
        track->inferred = inferred;
    }
    return track;
}

static const char *model_of(struct gpustat_history *history, const char *type)
{
    const char *model = gpustat_map_get(&history->models, gpustat_span_of(type));
    if (!model) {
        model = gpustat_model_at_site(history->pool, history->query, type);
        gpustat_map_put(history->pool, &history->models, gpustat_span_of(type), model);
    }
    return model;
}

void gpustat_history_add(struct gpustat_history *history, const char *name, const char *type,
                         bool inferred, const int64_t used_available_total[3])
{
    struct gpustat_track *track = track_of(
        history, name, history->query->by_model ? model_of(history, type) : type, inferred);
    if (!track)
        return;
    /* Merged by model, a track can have several rows in one sample. */
    if (track->last_sample != history->timeline->samples) {
        track->last_sample = history->timeline->samples;
        track->used_in_it = track->total_in_it = 0;
        track->samples++;
        add_weight(history, &track->weight, 1);
    }
    add_weight(history, &track->used, used_available_total[0]);
    track->available += history->weight.all * (double)used_available_total[1];
    track->used_in_it += used_available_total[0];
    track->total_in_it += used_available_total[2];
    track->max_used = gpustat_max(track->max_used, track->used_in_it);
    track->max_total = gpustat_max(track->max_total, track->total_in_it);
}

void gpustat_history_release(struct gpustat_history *history)
{
    for (size_t t = 0; t < history->timelines.count; t++)
        gpustat_buffer_release(&((struct gpustat_timeline *)history->timelines.items[t])->times);
}
