/* The least that any report must do: start libslurm and load the records. With an argument it
 * loads the jobs too, and looks each user up once. A second names the user whose limits it loads,
 * and is empty for everyone's. With "year" alone, it fetches a year's jobs from slurmdbd instead.
 */
#include <slurm/slurm.h>
#include <slurm/slurmdb.h>

#include <pwd.h>
#include <string.h>
#include <time.h>

#define UIDS 65536

static int load_limits(char *user)
{
    slurm_conf_t *conf = NULL;
    assoc_mgr_info_msg_t *limits = NULL;
    assoc_mgr_info_request_msg_t request = {
        .flags = ASSOC_MGR_INFO_FLAG_ASSOC | ASSOC_MGR_INFO_FLAG_QOS,
        .user_list = *user ? slurm_list_create(NULL) : NULL,
    };
    if (*user)
        slurm_list_append(request.user_list, user);
    return slurm_load_ctl_conf(0, &conf) != 0 || slurm_load_assoc_mgr_info(&request, &limits) != 0;
}

static int fetch_year(void)
{
    const time_t year = (time_t)365 * 24 * 60 * 60;
    slurmdb_job_cond_t condition = {
        .db_flags = SLURMDB_JOB_FLAG_NOTSET,
        .flags = JOBCOND_FLAG_DUP | JOBCOND_FLAG_NO_TRUNC | JOBCOND_FLAG_NO_STEP,
        .usage_start = time(NULL) - year,
        .usage_end = time(NULL),
    };
    return slurmdb_jobs_get(slurmdb_connection_get(&(uint16_t){0}), &condition) == NULL;
}

int main(int argc, char **argv)
{
    static unsigned char seen[UIDS];
    node_info_msg_t *nodes = NULL;
    partition_info_msg_t *partitions = NULL;
    reserve_info_msg_t *reservations = NULL;
    job_info_msg_t *jobs = NULL;
    slurm_init(NULL);
    if (argc == 2 && strcmp(argv[1], "year") == 0)
        return fetch_year();

    if (slurm_load_node(0, &nodes, SHOW_ALL | SHOW_DETAIL) != 0 ||
        slurm_load_partitions(0, &partitions, SHOW_ALL) != 0 ||
        slurm_load_reservations(0, &reservations) != 0 ||
        (argc > 1 && slurm_load_jobs(0, &jobs, SHOW_ALL | SHOW_DETAIL) != 0))
        return 1;
    for (uint32_t i = 0; jobs && i < jobs->record_count; i++) {
        uint32_t uid = jobs->job_array[i].user_id;
        if (!seen[uid % UIDS] && !getpwuid(uid))
            return 1;
        seen[uid % UIDS] = 1;
    }
    return argc > 2 ? load_limits(argv[2]) : 0;
}
