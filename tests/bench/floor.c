/* The least that any report must do: start libslurm and load the records. With an argument it
 * loads the jobs too, and looks each user up once. */
#include <slurm/slurm.h>

#include <pwd.h>

#define UIDS 65536

int main(int argc, char **argv)
{
    static unsigned char seen[UIDS];
    node_info_msg_t *nodes = NULL;
    partition_info_msg_t *partitions = NULL;
    reserve_info_msg_t *reservations = NULL;
    job_info_msg_t *jobs = NULL;
    (void)argv;
    slurm_init(NULL);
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
    return 0;
}
