/* Submits many jobs quickly. Each line of stdin is "UID GID PARTITION NODE GRES CPUS MIB MINUTES".
 * A job whose NODE is "+" is left to wait, with "-" it is held, and with "*" it
 * starts anywhere. */
#include <slurm/slurm.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORDS 8

static int submit(char **words)
{
    static char script[] = "#!/bin/sh\n", folder[] = "/", variable[] = "A=b";
    char *environment[] = {variable, NULL};
    job_desc_msg_t job;
    slurm_init_job_desc_msg(&job);
    job.user_id = (uint32_t)strtoul(words[0], NULL, 10);
    job.group_id = (uint32_t)strtoul(words[1], NULL, 10);
    job.partition = words[2];
    job.tres_per_node = words[4];
    job.min_cpus = job.cpus_per_task = job.pn_min_cpus = (uint16_t)strtoul(words[5], NULL, 10);
    job.pn_min_memory = strtoul(words[6], NULL, 10);
    job.min_nodes = 1;
    job.time_limit = (uint32_t)strtoul(words[7], NULL, 10);
    job.work_dir = folder;
    if (strcmp(words[3], "-") == 0 || strcmp(words[3], "+") == 0) {
        submit_response_msg_t *reply = NULL;
        if (words[3][0] == '-')
            job.priority = 0;
        job.script = script;
        job.environment = environment;
        job.env_size = 1;
        int result = slurm_submit_batch_job(&job, &reply);
        slurm_free_submit_response_response_msg(reply);
        return result;
    }
    resource_allocation_response_msg_t *reply = NULL;
    job.req_nodes = strcmp(words[3], "*") == 0 ? NULL : words[3];
    job.immediate = 1;
    int result = slurm_allocate_resources(&job, &reply);
    slurm_free_resource_allocation_response_msg(reply);
    return result;
}

int main(void)
{
    char line[512];
    slurm_init(NULL);
    while (fgets(line, sizeof line, stdin)) {
        char *words[WORDS], *rest = line;
        for (size_t i = 0; i < WORDS; i++)
            if (!(words[i] = strsep(&rest, " \n")))
                return 2;
        if (submit(words) != 0) {
            slurm_perror(words[3]);
            return 1;
        }
    }
    return 0;
}
