#include "server/store/schema.h"

#include <string.h>

#include "common/base/memory.h"
#include "server/store/deployment.h"

enum {
    STATEMENT_BYTES = 2048
};

static const char *const WORDS[] = {"@int", "@real", "@text", "@blob", "@serial", "@strict"};

/* Columns named *_age_ms are readings of deployment.age_ms. Large values come last in their rows,
 * so that the others can be read without them. */
static const char *const VERSION_1[] = {
    "CREATE TABLE keys (id @text PRIMARY KEY) @strict",

    "CREATE TABLE models (hash @text PRIMARY KEY, digest @text NOT NULL, recipe @text NOT NULL,"
    " replaced_age_ms @int NOT NULL) @strict",
    "CREATE TABLE model_files (hash @text PRIMARY KEY REFERENCES models ON DELETE CASCADE,"
    " bytes @blob NOT NULL) @strict",

    "CREATE TABLE deployment (active_key @text NOT NULL REFERENCES keys, model @text NOT NULL,"
    " watchlist_version @int NOT NULL, age_ms @int NOT NULL, aged_at_ms @int NOT NULL) @strict",

    "CREATE TABLE credentials (id @serial, name @text NOT NULL, token_hash @blob NOT NULL UNIQUE,"
    " rights @int NOT NULL, created_ms @int NOT NULL, revocation @int NOT NULL) @strict",
    "CREATE UNIQUE INDEX credentials_by_name ON credentials (name) WHERE revocation = 0",

    "CREATE TABLE speakers (id @text PRIMARY KEY, revision @int NOT NULL,"
    " model @text NOT NULL REFERENCES models, speech_seconds @real NOT NULL,"
    " recordings @int NOT NULL, consent @text NOT NULL, enrolled_ms @int NOT NULL,"
    " updated_ms @int NOT NULL, used_ms @int NOT NULL, used_age_ms @int NOT NULL,"
    " last_fingerprint @int NOT NULL, failures @int NOT NULL, locks @int NOT NULL,"
    " locked_until_ms @int NOT NULL, locking_attempt @int NOT NULL) @strict",
    "CREATE INDEX speakers_by_model ON speakers (model, id)",

    "CREATE TABLE opt_outs (id @text PRIMARY KEY, time_ms @int NOT NULL) @strict",

    "CREATE TABLE watchlist (name @text PRIMARY KEY, model @text NOT NULL REFERENCES models,"
    " speech_seconds @real NOT NULL, added_ms @int NOT NULL) @strict",

    "CREATE TABLE secrets (owner @text NOT NULL, kind @int NOT NULL, slot @int NOT NULL,"
    " model @text NOT NULL, key_id @text NOT NULL REFERENCES keys, sealed @blob NOT NULL,"
    " PRIMARY KEY (owner, kind, slot)) @strict",
    "CREATE INDEX secrets_by_key ON secrets (key_id)",

    "CREATE TABLE answers (speaker @text NOT NULL REFERENCES speakers ON DELETE CASCADE,"
    " credential @int NOT NULL, reference @text NOT NULL, time_ms @int NOT NULL,"
    " kind @int NOT NULL, trail @blob NOT NULL, PRIMARY KEY (speaker, credential, reference))"
    " @strict",

    "CREATE TABLE audit (sequence @serial, time_ms @int NOT NULL, age_ms @int NOT NULL,"
    " credential @text NOT NULL, action @text NOT NULL, reference @text NOT NULL,"
    " speaker @text NOT NULL, decision @text NOT NULL, reason @text NOT NULL, score @real,"
    " threshold @real, log_likelihood_ratio @real, false_accept_rate @real,"
    " speech_seconds @real NOT NULL, model @text NOT NULL, detail @text NOT NULL) @strict",
    "CREATE INDEX audit_by_speaker ON audit (speaker, sequence)",
    "CREATE INDEX audit_by_reference ON audit (reference, sequence)",
    NULL,
};

/* $1 is the longest that a lock may last. */
static const char *const VERSION_2[] = {
    /* These names make a daemon of version 1 that shares the database unready, and fail its
     * requests: it does not know the rules below. */
    "ALTER TABLE keys RENAME COLUMN id TO key_id",
    "ALTER TABLE credentials RENAME COLUMN revocation TO revocation_number",

    "ALTER TABLE speakers ADD COLUMN lock_ends_age_ms @int NOT NULL DEFAULT 0",
    "UPDATE speakers SET lock_ends_age_ms = (SELECT age_ms FROM deployment) + $1"
    " WHERE locked_until_ms > 0",

    /* SQL cannot hash an id, so earlier speakers are sampled by their revisions, which are random.
     */
    "ALTER TABLE speakers ADD COLUMN tenant @int NOT NULL DEFAULT 0",
    "ALTER TABLE speakers ADD COLUMN sample_order @int NOT NULL DEFAULT 0",
    "UPDATE speakers SET sample_order = revision, tenant = CASE WHEN id < '\2' THEN 1 ELSE 0 END",
    "CREATE INDEX speakers_in_sample_order ON speakers (model, tenant, sample_order, id, revision)",

    "CREATE TABLE voices (list @int NOT NULL, name @text NOT NULL, revision @int NOT NULL,"
    " model @text NOT NULL REFERENCES models, speech_seconds @real NOT NULL,"
    " added_ms @int NOT NULL, added_age_ms @int NOT NULL, detail @text NOT NULL,"
    " PRIMARY KEY (list, name)) @strict",
    "INSERT INTO voices SELECT 0, name, added_ms, model, speech_seconds, added_ms, 0, ''"
    " FROM watchlist",
    "DROP TABLE watchlist",
    "ALTER TABLE deployment ADD COLUMN staff_version @int NOT NULL DEFAULT 0",
    "ALTER TABLE deployment ADD COLUMN flagged_version @int NOT NULL DEFAULT 0",
    "ALTER TABLE deployment ADD COLUMN failed_version @int NOT NULL DEFAULT 0",
    "CREATE TABLE voice_links (list @int NOT NULL, name @text NOT NULL, kind @int NOT NULL,"
    " id @text NOT NULL, PRIMARY KEY (list, name, kind, id),"
    " FOREIGN KEY (list, name) REFERENCES voices ON DELETE CASCADE) @strict",
    "CREATE INDEX voice_links_by_id ON voice_links (id, list, name)",
    "CREATE INDEX speakers_by_time ON speakers (tenant, model, enrolled_ms, id)",

    /* An entry has the columns of a secret. Its own table keeps it apart from the voiceprints, so
     * that loading the index reads none of their pages. */
    "CREATE TABLE index_blocks (number @int PRIMARY KEY, tenant @int NOT NULL,"
    " model @text NOT NULL REFERENCES models, version @int NOT NULL, entries @int NOT NULL) "
    "@strict",
    "CREATE INDEX index_blocks_by_tenant ON index_blocks (tenant, model, number)",
    "CREATE TABLE index_entries (owner @text PRIMARY KEY, kind @int NOT NULL, slot @int NOT NULL,"
    " model @text NOT NULL, key_id @text NOT NULL REFERENCES keys, sealed @blob NOT NULL,"
    " block @int NOT NULL REFERENCES index_blocks) @strict",
    "CREATE INDEX index_entries_by_block ON index_entries (block)",
    "CREATE INDEX index_entries_by_key ON index_entries (key_id)",

    "ALTER TABLE answers ADD COLUMN terms @text NOT NULL DEFAULT ''",
    "ALTER TABLE answers ADD COLUMN fingerprint @int NOT NULL DEFAULT 0",
    "ALTER TABLE audit ADD COLUMN call_number @int NOT NULL DEFAULT 0",
    "ALTER TABLE audit ADD COLUMN tenant @int NOT NULL DEFAULT 0",
    "ALTER TABLE audit ADD COLUMN finding @text NOT NULL DEFAULT ''",
    "ALTER TABLE audit ADD COLUMN audio_seconds @real NOT NULL DEFAULT 0",
    "ALTER TABLE audit ADD COLUMN passing_rate @real NOT NULL DEFAULT 0",
    "ALTER TABLE audit ADD COLUMN impostor_trials @int NOT NULL DEFAULT 0",
    "ALTER TABLE audit ADD COLUMN impostor_accepts @int NOT NULL DEFAULT 0",
    "ALTER TABLE audit ADD COLUMN message @text NOT NULL DEFAULT ''",
    "ALTER TABLE audit ADD COLUMN event @blob",
    "UPDATE audit SET tenant = 1 WHERE speaker >= '\1' AND speaker < '\2'",
    "UPDATE audit SET finding = reason WHERE reason IN ('watchlist', 'replay')",
    "CREATE INDEX audit_findings ON audit (tenant, sequence, time_ms, finding) WHERE finding <> ''",
    "CREATE TABLE marks (sequence @int PRIMARY KEY REFERENCES audit ON DELETE CASCADE,"
    " mark @text NOT NULL) @strict",
    "CREATE TABLE tallies (tenant @int NOT NULL, hour @int NOT NULL, action @text NOT NULL,"
    " decision @text NOT NULL, reason @text NOT NULL, sex @int NOT NULL, speech_bin @int NOT NULL,"
    " passing_rate @real NOT NULL, calls @int NOT NULL, speech_seconds @real NOT NULL,"
    " trials @int NOT NULL, accepts @int NOT NULL, squares @int NOT NULL, first_row @int NOT NULL,"
    " last_row @int NOT NULL,"
    " PRIMARY KEY (tenant, hour, action, decision, reason, sex, speech_bin, passing_rate)) @strict",
    "ALTER TABLE deployment ADD COLUMN tallied @int NOT NULL DEFAULT 0",
    "ALTER TABLE speakers ADD COLUMN sex @int NOT NULL DEFAULT 0",

    "CREATE TABLE call_locations (call_id @text PRIMARY KEY, server @text NOT NULL,"
    " url @text NOT NULL, expires_ms @int NOT NULL) @strict",

    "CREATE TABLE tenants (tenant @int PRIMARY KEY, name @text NOT NULL,"
    " false_accept_rate @real NOT NULL, calls @int NOT NULL, created_ms @int NOT NULL,"
    " state @int NOT NULL, speakers_version @int NOT NULL) @strict",
    "CREATE UNIQUE INDEX tenants_by_name ON tenants (name) WHERE state = 0",
    "ALTER TABLE credentials ADD COLUMN tenant @int NOT NULL DEFAULT 0",
    "DROP INDEX credentials_by_name",
    "CREATE UNIQUE INDEX credentials_by_name ON credentials (tenant, name) WHERE revocation_number "
    "= 0",

    "CREATE TABLE probes (id @int PRIMARY KEY, filler @blob NOT NULL) @strict",
    NULL,
};

/* A released version's statements never change: add another. */
static const char *const *const VERSIONS[] = {VERSION_1, VERSION_2};

static bool run_in_dialect(Sql *sql, const char *text, const SqlValue *arguments, Error *error)
{
    char statement[STATEMENT_BYTES];
    char *end = statement;
    while (*text) {
        size_t word = 0;
        while (word < COUNT_OF(WORDS) && strncmp(text, WORDS[word], strlen(WORDS[word])) != 0)
            word++;
        if (word < COUNT_OF(WORDS)) {
            end = stpcpy(end, sql->dialect->schema_words[word]);
            text += strlen(WORDS[word]);
        } else {
            *end++ = *text++;
        }
    }
    *end = 0;
    return sql_run(sql, statement, arguments, error);
}

static bool apply(Sql *sql, const Config *config, int64_t version, Error *error)
{
    for (const char *const *text = VERSIONS[version - 1]; *text; text++)
        if (!run_in_dialect(sql, *text, ARGS(INT(config->lockout.longest_ms + AGE_LAG_MS)), error))
            return false;
    /* As a query, which waits for the statements before it. */
    return sql_query(sql, "INSERT INTO timbre_schema VALUES ($1)", ARGS(INT(version)), &(Rows){0},
                     error);
}

bool schema_migrate(Sql *sql, const Config *config, Error *error)
{
    const int64_t latest = COUNT_OF(VERSIONS);
    int64_t version;
    if (!run_in_dialect(sql, "CREATE TABLE IF NOT EXISTS timbre_schema (version @int PRIMARY KEY)",
                        NO_ARGS, error) ||
        !sql_integer(sql, "SELECT max(version) FROM timbre_schema", NO_ARGS, &version, error))
        return false;
    if (version < 0 || version > latest)
        return error_set(error,
                         "the database has schema version %lld, and this release knows up to %lld",
                         (long long)version, (long long)latest);
    sql->migrating = version < latest;
    bool applied = true;
    while (applied && version < latest)
        applied = apply(sql, config, ++version, error);
    sql->migrating = false;
    return applied;
}
