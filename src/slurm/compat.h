/* Slurm's headers, the functions taken from libslurm, and every difference between releases. */
#ifndef GPUSTAT_SLURM_COMPAT_H
#define GPUSTAT_SLURM_COMPAT_H

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurmdb.h>

#include <dlfcn.h>
#include <string.h>

#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(22, 5, 0)
#error "slurm-gpustat needs Slurm 22.05 or later"
#endif

/* Every release exports these, though no public header declares them. */
extern int32_t slurm_bit_set_count(bitstr_t *bits);
extern int slurm_bit_test(bitstr_t *bits, int64_t bit);
extern int64_t slurm_bit_size(bitstr_t *bits);
extern void slurm_free_will_run_response_msg(will_run_response_msg_t *message);
extern void slurm_reset_alias(char *name, char *address, char *hostname);
extern void slurm_xfree_ptr(void *memory);
extern slurm_conf_t slurm_conf;

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0)
#define GPUSTAT_REASON_STRING slurm_job_state_reason_string
#else
#define GPUSTAT_REASON_STRING slurm_job_reason_string
#endif
extern const char *GPUSTAT_REASON_STRING(enum job_state_reason reason);
extern const char *slurm_job_state_string(uint32_t state);

/* Bits of accounting_storage_enforce, likewise undeclared. */
#define GPUSTAT_ENFORCE_ASSOCIATIONS_BIT 0x1
#define GPUSTAT_ENFORCE_LIMITS_BIT 0x2
#define GPUSTAT_ENFORCE_QOS_BIT 0x8
#define GPUSTAT_ENFORCE_SAFE_BIT 0x10

#define GPUSTAT_HAS_RATE_LIMIT (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0))

#if GPUSTAT_HAS_RATE_LIMIT
/* Slurm's log_options_t, as it has been since 23.02. */
struct gpustat_log_options {
    int stderr_level, syslog_level, file_level;
    bool prefix_level, buffered, raw;
    int file_format;
};
extern int slurm_log_alter(struct gpustat_log_options options, int facility, char *file);
#define GPUSTAT_LOG_SYMBOLS(X) X(slurm_log_alter)
#else
#define GPUSTAT_LOG_SYMBOLS(X)
#endif

/* For the arrays of limits that earlier releases store but do not enforce. */
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0)
#define GPUSTAT_FROM_24_05(array) (array)
#else
#define GPUSTAT_FROM_24_05(array) NULL
#endif

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
#define GPUSTAT_FROM_25_11(text) (text)
#else
#define GPUSTAT_FROM_25_11(text) NULL
#endif

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
#define GPUSTAT_FREE_CONF slurm_free_conf
#define GPUSTAT_CONFIG_SYMBOLS(X) X(slurmdb_config_get_keypairs)
#else
#define GPUSTAT_FREE_CONF slurm_free_ctl_conf
#define GPUSTAT_CONFIG_SYMBOLS(X)
#endif

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 5, 0)
#define GPUSTAT_NODE_SYMBOLS(X)
#else
#define GPUSTAT_NODE_SYMBOLS(X) X(slurm_get_select_nodeinfo)
#endif

/* 22.05 leaves no_consume out of a node's record, so it is taken from slurm.conf. These are the
 * first members of that release's slurm_conf_node_t. */
struct gpustat_conf_node {
    char *nodenames, *hostnames, *addresses, *bcast_addresses, *gres;
};
extern int slurm_conf_nodename_array(struct gpustat_conf_node ***lines);
#define GPUSTAT_DROPS_NO_CONSUME (SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(23, 2, 0))
#if GPUSTAT_DROPS_NO_CONSUME
#define GPUSTAT_CONF_NODE_SYMBOLS(X) X(slurm_conf_nodename_array)
#else
#define GPUSTAT_CONF_NODE_SYMBOLS(X)
#endif

#define GPUSTAT_SLURM_SYMBOLS(X)                                                                   \
    GPUSTAT_LOG_SYMBOLS(X)                                                                         \
    GPUSTAT_NODE_SYMBOLS(X)                                                                        \
    GPUSTAT_CONFIG_SYMBOLS(X)                                                                      \
    GPUSTAT_CONF_NODE_SYMBOLS(X)                                                                   \
    X(GPUSTAT_FREE_CONF)                                                                           \
    X(GPUSTAT_REASON_STRING)                                                                       \
    X(slurm_api_version)                                                                           \
    X(slurm_bit_set_count)                                                                         \
    X(slurm_bit_size)                                                                              \
    X(slurm_bit_test)                                                                              \
    X(slurm_conf)                                                                                  \
    X(slurm_destroy_federation_rec)                                                                \
    X(slurm_free_assoc_mgr_info_msg)                                                               \
    X(slurm_free_job_info_msg)                                                                     \
    X(slurm_free_node_info_msg)                                                                    \
    X(slurm_free_partition_info_msg)                                                               \
    X(slurm_free_reservation_info_msg)                                                             \
    X(slurm_free_will_run_response_msg)                                                            \
    X(slurm_init)                                                                                  \
    X(slurm_init_job_desc_msg)                                                                     \
    X(slurm_job_state_string)                                                                      \
    X(slurm_job_step_get_pids)                                                                     \
    X(slurm_job_will_run2)                                                                         \
    X(slurm_list_append)                                                                           \
    X(slurm_list_count)                                                                            \
    X(slurm_list_create)                                                                           \
    X(slurm_list_destroy)                                                                          \
    X(slurm_list_iterator_create)                                                                  \
    X(slurm_list_iterator_destroy)                                                                 \
    X(slurm_list_next)                                                                             \
    X(slurm_load_assoc_mgr_info)                                                                   \
    X(slurm_load_ctl_conf)                                                                         \
    X(slurm_load_federation)                                                                       \
    X(slurm_load_job)                                                                              \
    X(slurm_load_jobs)                                                                             \
    X(slurm_load_node)                                                                             \
    X(slurm_load_node_single)                                                                      \
    X(slurm_load_partitions)                                                                       \
    X(slurm_load_reservations)                                                                     \
    X(slurm_reset_alias)                                                                           \
    X(slurm_strerror)                                                                              \
    X(slurm_xfree_ptr)                                                                             \
    X(slurmdb_associations_get)                                                                    \
    X(slurmdb_events_get)                                                                          \
    X(slurmdb_clusters_get)                                                                        \
    X(slurmdb_config_get)                                                                          \
    X(slurmdb_init_cluster_cond)                                                                   \
    X(slurmdb_connection_close)                                                                    \
    X(slurmdb_connection_commit)                                                                   \
    X(slurmdb_connection_get)                                                                      \
    X(slurmdb_get_info_cluster)                                                                    \
    X(slurmdb_init_tres_cond)                                                                      \
    X(slurmdb_job_modify)                                                                          \
    X(slurmdb_jobs_get)                                                                            \
    X(slurmdb_qos_get)                                                                             \
    X(slurmdb_reservations_get)                                                                    \
    X(slurmdb_users_get)                                                                           \
    X(slurmdb_tres_get)                                                                            \
    X(working_cluster_rec)

/* A pointer to each, with the type that Slurm's header gives it. */
struct gpustat_slurm_api {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the second use is a member's name */
#define GPUSTAT_MEMBER(name) __typeof__(name) *name;
    GPUSTAT_SLURM_SYMBOLS(GPUSTAT_MEMBER)
#undef GPUSTAT_MEMBER
};

#ifndef NODE_STATE_BLOCKED
#define NODE_STATE_BLOCKED 0
#endif
#ifndef NODE_STATE_EXTERNAL
#define NODE_STATE_EXTERNAL 0
#endif
#ifndef PRIORITY_FLAGS_MAX_TRES_GRES
#define PRIORITY_FLAGS_MAX_TRES_GRES 0
#endif
#ifndef PART_FLAG_EXCLUSIVE_TOPO
#define PART_FLAG_EXCLUSIVE_TOPO 0
#endif
#ifndef RESERVE_FLAG_GRES_REQ
#define RESERVE_FLAG_GRES_REQ 0
#endif

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
#define CR_CPU SELECT_CPU
#define CR_MEMORY SELECT_MEMORY
#endif

static inline void gpustat_node_allocation(const struct gpustat_slurm_api *api,
                                           const node_info_t *node, uint16_t *cpus, uint64_t *mib)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 5, 0)
    (void)api;
    *cpus = node->alloc_cpus;
    *mib = node->alloc_memory;
#else
    api->slurm_get_select_nodeinfo(node->select_nodeinfo, SELECT_NODEDATA_SUBCNT,
                                   NODE_STATE_ALLOCATED, cpus);
    api->slurm_get_select_nodeinfo(node->select_nodeinfo, SELECT_NODEDATA_MEM_ALLOC,
                                   NODE_STATE_ALLOCATED, mib);
#endif
}

/* The NodeName lines of slurm.conf, where they tell more than the nodes' records. */
static inline int gpustat_conf_nodes(const struct gpustat_slurm_api *api,
                                     struct gpustat_conf_node ***lines)
{
#if GPUSTAT_DROPS_NO_CONSUME
    return api->slurm_conf_nodename_array(lines);
#else
    (void)api;
    (void)lines;
    return 0;
#endif
}

static inline int gpustat_load_job(const struct gpustat_slurm_api *api, job_info_msg_t **jobs,
                                   uint32_t id, uint16_t flags)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
    slurm_step_id_t step = SLURM_STEP_ID_INITIALIZER;
    step.job_id = id;
    return api->slurm_load_job(jobs, step, flags);
#else
    return api->slurm_load_job(jobs, id, flags);
#endif
}

/* Accepts NULL. 22.05 forgets to free a job's AdminComment. */
static inline void gpustat_free_jobs(const struct gpustat_slurm_api *api, job_info_msg_t *jobs)
{
    for (uint32_t i = 0; jobs && i < jobs->record_count; i++) {
        api->slurm_xfree_ptr(jobs->job_array[i].admin_comment);
        jobs->job_array[i].admin_comment = NULL;
    }
    api->slurm_free_job_info_msg(jobs);
}

/* Only from 26.05 on does it name the job's cgroup. */
static inline uint64_t gpustat_job_sluid(const slurm_job_info_t *record)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
    return record->step_id.sluid;
#else
    (void)record;
    return 0;
#endif
}

/* 22.05 always has a GpuFreqDef, but applies it only to a step that asks with --gpu-freq. */
static inline bool gpustat_applies_gpu_freq(const slurm_conf_t *conf)
{
    return SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0) && conf->gpu_freq_def;
}

/* Makes libslurm log what it tells only with -v. */
static inline void gpustat_log_verbosely(const struct gpustat_slurm_api *api)
{
#if GPUSTAT_HAS_RATE_LIMIT
    static const int verbose = 4;
    api->slurm_log_alter((struct gpustat_log_options){verbose, .prefix_level = true}, 0, NULL);
#else
    (void)api;
#endif
}

/* Slurm's config_key_pair_t, which no public header declares in every release. */
struct gpustat_key_pair {
    char *name, *value;
};

/* slurmdbd.conf as a list of those, or NULL. */
static inline void *gpustat_database_settings(const struct gpustat_slurm_api *api, void *connection)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
    slurmdbd_conf_t *conf = NULL;
    if (api->slurmdb_config_get(connection, &conf) != 0 || !conf)
        return NULL;
    void *list = api->slurmdb_config_get_keypairs(conf);

    /* The header declares it, but only libslurmfull has it. */
    void (*free_conf)(slurmdbd_conf_t *) = NULL;
    *(void **)&free_conf = dlsym(RTLD_DEFAULT, "slurmdbd_free_conf");
    if (free_conf)
        free_conf(conf);
    return list;
#else
    return api->slurmdb_config_get(connection);
#endif
}

/* From 26.05 on, the PrivateData in that list is the one of slurm.conf. */
#define GPUSTAT_SLURMDBD_TELLS_PRIVACY (SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(26, 5, 0))

/* Later releases purge a job by its end. */
#define GPUSTAT_PURGES_BY_SUBMIT (SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(23, 2, 0))

/* Whether the usage of a user's association includes that of their associations with a partition.
 */
#define GPUSTAT_USAGE_BY_LINEAGE (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0))

static inline void gpustat_ask_for_usage(slurmdb_assoc_cond_t *condition)
{
#ifdef ASSOC_COND_FLAG_WITH_USAGE
    condition->flags |= ASSOC_COND_FLAG_WITH_USAGE;
#else
    condition->with_usage = 1;
#endif
}

/* Deleted associations too, and none of the limits that each would inherit, which are slow. */
static inline void gpustat_ask_for_bare_associations(slurmdb_assoc_cond_t *condition)
{
#ifdef ASSOC_COND_FLAG_WOPL
    condition->flags = ASSOC_COND_FLAG_WITH_DELETED | ASSOC_COND_FLAG_WOPL;
#else
    condition->with_deleted = 1;
    condition->without_parent_limits = 1;
#endif
}

static inline bool gpustat_job_holds_block(const slurm_job_info_t *job)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
    return job->exclusive == JOB_EXCLUSIVE_TOPO;
#elif SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0)
    return job->shared == JOB_SHARED_TOPO;
#else
    (void)job;
    return false;
#endif
}

static inline bool gpustat_job_takes_whole_nodes(const slurm_job_info_t *job)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
    return job->exclusive == JOB_EXCLUSIVE_NODE;
#else
    return job->shared == JOB_SHARED_NONE;
#endif
}

/* --exclusive=user, =mcs or =topo. */
static inline bool gpustat_job_picks_neighbours(const slurm_job_info_t *job)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
    return job->exclusive > JOB_EXCLUSIVE_NODE && job->exclusive <= JOB_EXCLUSIVE_TOPO;
#else
    return job->shared == JOB_SHARED_USER || job->shared == JOB_SHARED_MCS ||
           gpustat_job_holds_block(job);
#endif
}

static inline bool gpustat_job_oversubscribes(const slurm_job_info_t *job)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
    return job->oversubscribe == JOB_OVERSUBSCRIBE_YES;
#else
    return job->shared == JOB_SHARED_OK;
#endif
}

#endif
