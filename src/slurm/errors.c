/* libslurm's failures as "cause; what to do". */
#include "session.h"

#include <errno.h>
#include <string.h>

#define OTHER_RELEASE "Slurm's release is not the one this program was built for; " GPUSTAT_REBUILD
#define NO_SACK                                                                                    \
    "cannot authenticate to Slurm; check that sackd or slurmd runs here, with the cluster's "      \
    "slurm.key and the right time"
#define NO_CONF "no slurm.conf found; run this on a machine of the cluster, or set SLURM_CONF"

static const struct {
    const char *logged; /* a piece of what libslurm writes to stderr */
    const char *advice;
} signs[] = {
    {.logged = "Munge encode failed", .advice = GPUSTAT_NO_MUNGE},
    {.logged = "failed to connect to any sack sockets", .advice = NO_SACK},
    {.logged = "SLURM_SACK_SOCKET=", .advice = NO_SACK},
    {.logged = "sack_verify failure", .advice = NO_SACK},
    {.logged = "Incompatible Slurm plugin", .advice = OTHER_RELEASE},
    {.logged = "Could not establish a configuration source", .advice = NO_CONF},
};

const char *gpustat_slurm_diagnose(const char *log)
{
    for (size_t i = 0; i < GPUSTAT_COUNT(signs); i++)
        if (strstr(log, signs[i].logged))
            return signs[i].advice;
    return NULL;
}

const char *gpustat_auth_advice(const struct gpustat_slurm *slurm)
{
    const char *type = slurm->api.slurm_conf->authtype;

    /* slurm_init changes AuthType to auth/jwt when SLURM_JWT is set. */
    if (type && strstr(type, "jwt"))
        return "cannot authenticate to Slurm with the token in SLURM_JWT; unset it, or get a new "
               "one from 'scontrol token'";

    if (type && strstr(type, "auth/slurm"))
        return NO_SACK;

    return "cannot authenticate to Slurm; check that munged runs here, with the cluster's key and "
           "the right time";
}

/* With -M, the calls go to the cluster in libslurm's working_cluster_rec. */
static const char *cluster_asked(const struct gpustat_slurm *slurm)
{
    const slurmdb_cluster_rec_t *remote = *slurm->api.working_cluster_rec;
    if (remote)
        return remote->name;
    return slurm->api.slurm_conf->cluster_name;
}

int gpustat_slurm_fail(struct gpustat_slurm *slurm, const char *what, struct gpustat_error *error)
{
    int cause = errno;
    const char *cluster = cluster_asked(slurm);

    switch (cause) {
    case ESLURM_ACCESS_DENIED:
        return gpustat_fail(error,
                            "Slurm hides its %s from you (PrivateData=%s); ask an admin to run "
                            "this, or for a snapshot to read with --from",
                            what, what);

    case SLURM_PROTOCOL_VERSION_ERROR:
        return gpustat_fail(error, OTHER_RELEASE);

    case SLURM_PROTOCOL_AUTHENTICATION_ERROR:
    case ESLURM_AUTH_CRED_INVALID:
        return gpustat_fail(error, "%s", gpustat_auth_advice(slurm));

    case SLURMCTLD_COMMUNICATIONS_CONNECTION_ERROR:
    case SLURM_COMMUNICATIONS_CONNECTION_ERROR:
        return gpustat_fail(error,
                            "cannot reach the controller (slurmctld) of %s; check it with "
                            "'scontrol ping'",
                            cluster);

    default:
        return gpustat_fail(error,
                            "cannot get the %s from the controller (slurmctld) of %s: %s; check it "
                            "with 'scontrol ping'",
                            what, cluster, slurm->api.slurm_strerror(cause));
    }
}
