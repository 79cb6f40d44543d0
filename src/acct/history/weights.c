/* Weighs samples by time. A sample stands until the next one, unless that is so late that the log
 * has a gap: then it stands for the usual interval around it, and the rest counts for nothing. */
#include "cluster/gpu_model.h"
#include "history.h"
#include "util/pool.h"

#include <stdlib.h>
#include <string.h>

/* Adds these values of the history's current sample. Makes the curve if it is NULL. */
static void add_to_curve(const struct gpustat_history *history, struct gpustat_curve **curve,
                         struct gpustat_curve_point values)
{
    if (!*curve)
        *curve = gpustat_alloc(history->pool, 1, sizeof **curve);

    /* Times are multiplied by the number of steps, so that each border is a whole number. */
    int64_t length = history->until_ms - history->since_ms;
    int64_t start = history->sample_start_ms * (int64_t)GPUSTAT_CURVE_LENGTH;
    int64_t end = history->sample_end_ms * (int64_t)GPUSTAT_CURVE_LENGTH;

    for (int64_t step = start / length; step * length < end; step++) {
        double weight =
            (double)(gpustat_min(end, (step + 1) * length) - gpustat_max(start, step * length));

        gpustat_add_to_point(&(*curve)->steps[step], &values, weight);
    }
}

#define SECOND_MS 1000

/* A gap is longer than both this time and this many usual intervals. */
#define SHORTEST_GAP_MS ((int64_t)10 * 60 * SECOND_MS)
#define GAP_FACTOR 3

/* The usual interval is the median of this many on each side. */
#define NEIGHBOURS 16
/* Samples that follow one another sooner, as those of overlapping writers do, count as one. */
#define BURST_MS ((int64_t)30 * SECOND_MS)
/* How many samples are searched on each side, so that a long burst does not cost by the square. */
#define MAX_SEARCHED 1024

enum direction {
    BACK = -1,
    FORWARD = 1,
};

struct intervals {
    size_t count;
    int64_t ms[2 * NEIGHBOURS];
};

static int64_t *times_of(const struct gpustat_timeline *timeline)
{
    return (int64_t *)(void *)timeline->times.data;
}

static struct gpustat_timeline *timeline_of(struct gpustat_history *history, const char *cluster)
{
    const char *key[3] = {cluster};
    bool added = false;
    struct gpustat_timeline *timeline =
        gpustat_group(history->pool, &history->timelines, sizeof *timeline, key, &added);

    if (added)
        timeline->cluster = gpustat_copy_of(history->pool, cluster);
    return timeline;
}

void gpustat_history_note_time(struct gpustat_history *history, const char *cluster,
                               int64_t time_ms)
{
    /* A cluster that is filtered out gets an empty timeline, so that its name is known. */
    struct gpustat_timeline *timeline = timeline_of(history, cluster);
    if (!gpustat_list_admits(gpustat_cluster_filter(history->query), cluster))
        return;

    gpustat_put_bytes(&timeline->times, (const char *)&time_ms, sizeof time_ms);
}

/* Adds the intervals that lead away from a sample. */
static void add_intervals(struct intervals *intervals, const struct gpustat_timeline *timeline,
                          size_t position, enum direction direction)
{
    const int64_t *sample = times_of(timeline) + position;
    size_t samples_left = direction == BACK ? position : timeline->count - 1 - position;
    int64_t farthest = gpustat_min((int64_t)samples_left, MAX_SEARCHED);

    size_t enough = intervals->count + NEIGHBOURS;
    int64_t previous = *sample;

    for (int64_t distance = 1; distance <= farthest; distance++) {
        int64_t time = sample[distance * direction];
        int64_t interval = llabs(time - previous);
        if (interval < BURST_MS)
            continue;

        intervals->ms[intervals->count++] = interval;
        if (intervals->count == enough)
            return;
        previous = time;
    }
}

/* The median of the intervals around the one that follows the sample, which is itself left out. */
static int64_t usual_interval(const struct gpustat_timeline *timeline, size_t position)
{
    bool is_last = position + 1 == timeline->count;

    struct intervals intervals = {0};
    add_intervals(&intervals, timeline, position, BACK);
    if (!is_last)
        add_intervals(&intervals, timeline, position + 1, FORWARD);

    if (intervals.count == 0)
        return SHORTEST_GAP_MS;

    /* The log's only interval may be a gap itself. */
    if (is_last && intervals.count == 1)
        return gpustat_min(intervals.ms[0], SHORTEST_GAP_MS);

    qsort(intervals.ms, intervals.count, sizeof *intervals.ms, gpustat_compare_int64);
    return intervals.ms[(intervals.count - 1) / 2];
}

/* The milliseconds that a sample stands for. */
static int64_t weight_of(const struct gpustat_timeline *timeline, size_t position)
{
    if (position + 1 == timeline->count)
        return timeline->last_weight;

    const int64_t *times = times_of(timeline);
    int64_t until_next = times[position + 1] - times[position];
    if (until_next <= SHORTEST_GAP_MS)
        return until_next;

    int64_t usual = usual_interval(timeline, position);
    if (until_next <= GAP_FACTOR * usual)
        return until_next;
    return usual;
}

/* The usual interval, but no more than the log covers, and nothing of the future. */
static int64_t weight_of_last(const struct gpustat_timeline *timeline, int64_t now_ms)
{
    const int64_t *times = times_of(timeline);
    size_t last = timeline->count - 1;

    int64_t weight = SHORTEST_GAP_MS;
    if (last > 0)
        weight = gpustat_min(usual_interval(timeline, last), times[last] - times[0]);

    /* A sample that was taken just now, or by a clock that is ahead, must still count. */
    int64_t age = gpustat_max(now_ms - times[last], SECOND_MS);
    return gpustat_min(weight, age);
}

/* Sorts the times, of which there are some, and drops those that came in several logs. */
static void sort_times(struct gpustat_timeline *timeline)
{
    int64_t *times = times_of(timeline);
    size_t noted = timeline->times.length / sizeof *times;

    /* A single log is in order already. */
    size_t in_order = 1;
    while (in_order < noted && times[in_order - 1] <= times[in_order])
        in_order++;
    if (in_order < noted)
        qsort(times, noted, sizeof *times, gpustat_compare_int64);

    timeline->count = 1;
    for (size_t i = 1; i < noted; i++)
        if (times[i] != times[timeline->count - 1])
            times[timeline->count++] = times[i];
}

/* The query's period, with what the logs cover for the ends that it leaves open. */
static void set_period(struct gpustat_history *history, int64_t first_ms, int64_t end_ms,
                       int64_t now_ms)
{
    const struct gpustat_query *query = history->query;

    if (query->since) {
        history->since_ms = query->since * SECOND_MS;
        history->until_ms = gpustat_max(end_ms, now_ms);
    } else {
        history->since_ms = gpustat_min(first_ms, end_ms);
        history->until_ms = end_ms;
    }

    if (query->until)
        history->until_ms = query->until * SECOND_MS;
}

void gpustat_history_settle(struct gpustat_history *history, int64_t now)
{
    int64_t now_ms = now * SECOND_MS;
    int64_t first_ms = INT64_MAX;
    int64_t end_ms = 0;

    for (size_t i = 0; i < history->timelines.count; i++) {
        struct gpustat_timeline *timeline = history->timelines.items[i];
        if (timeline->times.length == 0)
            continue;

        sort_times(timeline);
        timeline->counted = gpustat_alloc(history->pool, timeline->count, sizeof(bool));
        timeline->last_weight = weight_of_last(timeline, now_ms);

        const int64_t *times = times_of(timeline);
        first_ms = gpustat_min(first_ms, times[0]);
        end_ms = gpustat_max(end_ms, times[timeline->count - 1] + timeline->last_weight);
    }

    history->now_ms = now_ms;
    set_period(history, first_ms, end_ms, now_ms);
}

/* The sample's position in its timeline, or the timeline's count. */
static size_t position_of(const struct gpustat_timeline *timeline, int64_t time_ms)
{
    if (timeline->count == 0)
        return 0;

    /* Most samples follow the one that was counted before. */
    const int64_t *times = times_of(timeline);
    if (timeline->next < timeline->count && times[timeline->next] == time_ms)
        return timeline->next;

    const int64_t *found =
        bsearch(&time_ms, times, timeline->count, sizeof *times, gpustat_compare_int64);
    if (!found)
        return timeline->count;
    return (size_t)(found - times);
}

bool gpustat_history_wants(struct gpustat_history *history, const char *cluster, int64_t time_ms)
{
    if (time_ms >= history->until_ms || history->since_ms >= history->until_ms)
        return false;

    const struct gpustat_timeline *timeline = timeline_of(history, cluster);

    size_t position = position_of(timeline, time_ms);
    if (position == timeline->count || timeline->counted[position])
        return false;

    return time_ms + weight_of(timeline, position) > history->since_ms;
}

void gpustat_history_begin(struct gpustat_history *history, const char *cluster, int64_t time_ms)
{
    struct gpustat_timeline *timeline = timeline_of(history, cluster);
    history->timeline = timeline;

    /* The sample that is in force when the period starts counts from then on. */
    size_t position = position_of(timeline, time_ms);
    int64_t start_ms = gpustat_max(time_ms, history->since_ms);
    int64_t end_ms = gpustat_min(time_ms + weight_of(timeline, position), history->until_ms);

    history->weight = (double)(end_ms - start_ms);
    history->sample_start_ms = start_ms - history->since_ms;
    history->sample_end_ms = end_ms - history->since_ms;
    history->latest_ms = gpustat_max(history->latest_ms, time_ms);

    timeline->counted[position] = true;
    timeline->next = position + 1;
    timeline->samples++;
    timeline->weight += history->weight;
    add_to_curve(history, &timeline->curve, (struct gpustat_curve_point){.weight = 1});
}

/* Worked out once for each type, as every sample repeats them. */
static const char *model_of(struct gpustat_history *history, const char *type)
{
    struct gpustat_span key = gpustat_span_of(type);
    const char *model = gpustat_map_get(&history->models, key);
    if (model)
        return model;

    model = gpustat_model_at_site(history->pool, history->query, type);
    gpustat_map_put(history->pool, &history->models, key, model);
    return model;
}

static struct gpustat_track *track_of(struct gpustat_history *history, const char *name,
                                      const char *type, bool inferred)
{
    if (history->query->by_model)
        type = model_of(history, type);

    const char *key[3] = {name, type, inferred ? "inferred" : NULL};
    bool added = false;
    struct gpustat_track *track =
        gpustat_group(history->pool, &history->timeline->tracks, sizeof *track, key, &added);
    if (!added)
        return track;

    if (name)
        track->name = gpustat_copy_of(history->pool, name);
    track->type = gpustat_copy_of(history->pool, type);
    track->inferred = inferred;
    return track;
}

static void start_sample_in_track(const struct gpustat_history *history,
                                  struct gpustat_track *track)
{
    track->last_sample = history->timeline->samples;
    track->used_in_it = 0;
    track->total_in_it = 0;

    track->samples++;
    track->weight += history->weight;
}

void gpustat_history_add(struct gpustat_history *history, const char *name, const char *type,
                         bool inferred, const int64_t used_available_total[3])
{
    int64_t used = used_available_total[0];
    int64_t available = used_available_total[1];
    int64_t total = used_available_total[2];

    struct gpustat_track *track = track_of(history, name, type, inferred);

    /* Merged by model, a track can have several rows in one sample. */
    bool is_first_row = track->last_sample != history->timeline->samples;
    if (is_first_row)
        start_sample_in_track(history, track);

    track->used += history->weight * (double)used;
    track->available += history->weight * (double)available;
    track->total += history->weight * (double)total;

    double unavailable = (double)gpustat_max(0, total - used - available);
    add_to_curve(
        history, &track->curve,
        (struct gpustat_curve_point){is_first_row, (double)used, unavailable, (double)total, 0, 0});

    track->used_in_it += used;
    track->total_in_it += total;
    track->max_used = gpustat_max(track->max_used, track->used_in_it);
    track->max_total = gpustat_max(track->max_total, track->total_in_it);
}

void gpustat_history_begin_demand(struct gpustat_history *history)
{
    const struct gpustat_groups *tracks = &history->timeline->tracks;

    for (size_t i = 0; i < tracks->count; i++) {
        struct gpustat_track *track = tracks->items[i];
        if (track->last_sample == history->timeline->samples)
            track->demand_weight += history->weight;
    }

    history->timeline->demand_weight += history->weight;
    add_to_curve(history, &history->timeline->demand_curve,
                 (struct gpustat_curve_point){.weight = 1});
}

void gpustat_history_add_demand(struct gpustat_history *history, const char *name, const char *type,
                                bool inferred, const int64_t waiting_limited[2])
{
    struct gpustat_track *track = track_of(history, name, type, inferred);
    struct gpustat_curve_point values = {.waiting = (double)waiting_limited[0],
                                         .limited = (double)waiting_limited[1]};

    track->waiting += history->weight * values.waiting;
    track->limited += history->weight * values.limited;
    add_to_curve(history, &track->curve, values);
}

/* A few minutes at an end of the period are none, and nor is the future. */
static void add_gap(const struct gpustat_history *history, struct gpustat_timeline *timeline,
                    int64_t since_ms, int64_t until_ms)
{
    if (gpustat_min(until_ms, history->now_ms) - since_ms >= SHORTEST_GAP_MS / 2)
        *GPUSTAT_APPEND(history->pool, timeline->gaps, timeline->gap_count) =
            (struct gpustat_log_gap){since_ms, gpustat_min(until_ms, history->now_ms)};
}

void gpustat_history_finish(struct gpustat_history *history)
{
    for (size_t i = 0; i < history->timelines.count; i++) {
        struct gpustat_timeline *timeline = history->timelines.items[i];
        const int64_t *times = times_of(timeline);
        int64_t covered_ms = history->since_ms;

        for (size_t at = 0; at < timeline->count; at++)
            if (timeline->counted[at]) {
                add_gap(history, timeline, covered_ms, times[at]);
                covered_ms = times[at] + weight_of(timeline, at);
            }
        add_gap(history, timeline, covered_ms, history->until_ms);

        gpustat_buffer_release(&timeline->times);
    }
}
