/* The user's stdout and stderr. */
#ifndef GPUSTAT_CLI_STREAMS_H
#define GPUSTAT_CLI_STREAMS_H

#include "util/error.h"

/* To be called first: makes sure that descriptors 0, 1 and 2 are taken. */
void cli_plug_streams(void);

/* Sends descriptor 2 to `log`, for libslurm, until it is given back. Returns -1 with errno set. */
int cli_divert_stderr(int log);
void cli_restore_stderr(void);
/* The user's stderr, also while it is diverted. Safe in a signal handler. */
int cli_stderr(void);

/* One line on stderr. */
void cli_say(const char *text);

/* Ends the program in silence, as other commands do when their reader has gone. */
_Noreturn void cli_end_by_sigpipe(void);

/* To stdout. */
int cli_print(struct gpustat_span text, struct gpustat_error *error);

#endif
