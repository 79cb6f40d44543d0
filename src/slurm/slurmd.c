#include "libslurm.h"
#include "session.h"

void gpustat_learn_addresses(const struct gpustat_slurm *slurm)
{
    const node_info_msg_t *nodes = slurm->replies->nodes;

    for (size_t i = 0; i < nodes->record_count; i++) {
        const node_info_t *node = &nodes->node_array[i];
        if (node->name && node->node_addr && node->node_hostname)
            slurm->api.slurm_reset_alias(node->name, node->node_addr, node->node_hostname);
    }
}

/* Slurm lets no user ping a node, but the owner of a job may ask for its processes. A job without a
 * batch step on the node gets a refusal, which is an answer too. */
bool gpustat_slurmd_answers(const struct gpustat_slurm *slurm, const char *node, int64_t job_id)
{
    slurm_step_id_t step = {
        .job_id = (uint32_t)job_id, .step_id = SLURM_BATCH_SCRIPT, .step_het_comp = NO_VAL};
    job_step_pids_response_msg_t *pids = NULL;

    int result = slurm->api.slurm_job_step_get_pids(&step, (char *)node, &pids);
    return result == SLURM_SUCCESS || result == ESLURM_INVALID_JOB_ID;
}
