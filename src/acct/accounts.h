/* The tree of accounts: an account includes those below it. */
#ifndef GPUSTAT_ACCT_ACCOUNTS_H
#define GPUSTAT_ACCT_ACCOUNTS_H

#include "usage.h"

/* Start it zeroed. */
struct gpustat_account_tree {
    struct gpustat_groups accounts; /* by cluster and name */
    const char *stranger; /* the first account that was looked up but never added, or NULL */
};

void gpustat_add_account(struct gpustat_pool *pool, struct gpustat_account_tree *tree,
                         const char *cluster, const char *account, const char *parent);

/* The account and those above it, the nearest first. The list is the tree's. */
const struct gpustat_list *gpustat_line_of(struct gpustat_pool *pool,
                                           struct gpustat_account_tree *tree, const char *cluster,
                                           const char *account);

/* For a ledger by account, after the last run: adds each bill to those of the accounts above it, as
 * far up as the query's filter reaches. */
void gpustat_sum_up_accounts(struct gpustat_ledger *ledger, struct gpustat_account_tree *tree);

#endif
