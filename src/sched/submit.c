/* What Slurm gives a job as it is submitted. */
#include "access.h"

static const struct gpustat_reservation *find_reservation(const struct gpustat_sched *sched,
                                                          const char *name)
{
    for (size_t r = 0; name && r < sched->cluster->reservation_count; r++) {
        const struct gpustat_reservation *reservation = &sched->cluster->reservations[r];
        if (strcmp(reservation->name, name) == 0 && reservation->end > sched->now)
            return reservation;
    }
    return NULL;
}

static void set_time_limit(const struct gpustat_sched *sched, struct gpustat_candidate *candidate)
{
    const struct gpustat_partition *partition = candidate->partition;
    int64_t asked = candidate->request.seconds;

    candidate->time_limit = asked ? asked : partition->default_seconds;
    candidate->is_endless = false;
    if (asked || !partition->no_default_time || candidate->limits->count == 0)
        return;

    /* Slurm turns to the job's limits before it falls back on the partition's MaxTime. */
    int64_t given = gpustat_time_limit_given(sched, candidate);
    candidate->is_endless = given >= GPUSTAT_UNLIMITED;
    if (!candidate->is_endless)
        candidate->time_limit = given;
}

void gpustat_submit(const struct gpustat_sched *sched, struct gpustat_candidate *candidate)
{
    candidate->reservation = find_reservation(sched, candidate->request.reservation);
    candidate->limits = gpustat_limits_of(sched, &candidate->request, candidate->partition);
    set_time_limit(sched, candidate);

    candidate->key = (struct gpustat_sort_key){
        .qos = sched->schedule->flags & GPUSTAT_QOS_PREEMPT ? candidate->limits->job_qos : NULL,
        .has_reservation = candidate->request.reservation != NULL,
        .tier = candidate->partition->priority_tier,
        .priority = gpustat_new_priority(sched, candidate),
        .submit_time = GPUSTAT_UNLIMITED,
    };
}

struct gpustat_candidate gpustat_candidate_in(const struct gpustat_sched *sched,
                                              const struct gpustat_place *place,
                                              const struct gpustat_request *request)
{
    struct gpustat_candidate candidate = {
        .request = *request,
        .partition = place->partition,
        .type = place->mixes_types ? NULL : place->type,
        .nodes = place->nodes,
    };

    gpustat_submit(sched, &candidate);
    return candidate;
}
