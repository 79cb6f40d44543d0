/* The tree of accounts: an account includes those below it. */
#include "usage_report.h"
#include "usage_table.h"
#include "util/pool.h"

#include <string.h>

struct account {
    const char *name;
    const char *parent; /* NULL at the top, or if it is not known */
    bool was_added;
    struct gpustat_list line; /* empty until it is asked for */
};

static struct account *account_named(struct gpustat_pool *pool, struct gpustat_account_tree *tree,
                                     const char *cluster, const char *name)
{
    const char *key[3] = {cluster, name};
    bool added = false;
    struct account *account = gpustat_group(pool, &tree->accounts, sizeof *account, key, &added);

    if (added)
        account->name = gpustat_copy_of(pool, gpustat_span_of(name).at);
    return account;
}

void gpustat_add_account(struct gpustat_pool *pool, struct gpustat_account_tree *tree,
                         const char *cluster, const char *account, const char *parent)
{
    struct account *added = account_named(pool, tree, cluster, account);

    added->parent = gpustat_copy_if_any(pool, parent);
    added->was_added = true;
}

const struct gpustat_list *gpustat_ancestors_of(struct gpustat_pool *pool,
                                                struct gpustat_account_tree *tree,
                                                const char *cluster, const char *account)
{
    struct account *first = account_named(pool, tree, cluster, account);
    if (!first->was_added && *first->name && !tree->unknown_account)
        tree->unknown_account = first->name;

    /* Deleted accounts keep their old parents, which can make a ring. */
    const struct account *next = first->line.count ? NULL : first;
    while (next && !gpustat_list_has(&first->line, next->name)) {
        gpustat_list_add(pool, &first->line, next->name);
        next = next->parent ? account_named(pool, tree, cluster, next->parent) : NULL;
    }
    return &first->line;
}

/* How many of the line's accounts get a row. One above the filter would have only a part of its
 * hours, and the root has the total's, so it needs jobs of its own. */
static size_t rows_in_line(const struct gpustat_list *line, const struct gpustat_list *filter,
                           bool root_has_jobs)
{
    size_t count = line->count;

    if (filter->count == 0 && !root_has_jobs && count &&
        strcmp(line->items[count - 1], "root") == 0)
        return count - 1;
    while (count > 1 && !gpustat_list_admits(filter, line->items[count - 1]))
        count--;
    return count;
}

void gpustat_sum_up_accounts(struct gpustat_usage_table *table, struct gpustat_account_tree *tree)
{
    struct gpustat_groups own = table->usage_rows;
    table->usage_rows = (struct gpustat_groups){0};

    bool root_has_jobs = false;
    for (size_t i = 0; i < own.count; i++) {
        const struct gpustat_usage_row *usage_row = own.items[i];
        root_has_jobs |= gpustat_span_is(gpustat_span_of(usage_row->names.account), "root");
    }

    for (size_t i = 0; i < own.count; i++) {
        const struct gpustat_usage_row *usage_row = own.items[i];
        const struct gpustat_list *line =
            gpustat_ancestors_of(table->pool, tree, usage_row->cluster, usage_row->names.account);

        size_t rows = rows_in_line(line, &table->query->accounts, root_has_jobs);
        for (size_t level = 0; level < rows; level++) {
            struct gpustat_usage_row *sum = gpustat_usage_row_named(
                table, usage_row->cluster,
                (struct gpustat_usage_names){.account = line->items[level]});
            gpustat_add_usage_row(table->pool, sum, usage_row);
        }
    }
}
