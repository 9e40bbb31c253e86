package io.tidewire.cli.dm;

import java.util.List;
import java.util.Optional;

/** Reports each key that the import has not read, with the reason why Tidewire can do without it. */
final class LeftoverKeys {
    /** {@code keys} is a regular expression for the kind of a section, a slash and a key. */
    private record Reason(String keys, String text) {}

    private static final List<Reason> REASONS = List.of(
            new Reason(
                    "(routes|filters|expression-filter|column-mappings|block-allow-list|black-white-list|mydumpers|syncers)/.*"
                            + "|task/(routes|filters|expression-filter|column-mappings|block-allow-list|black-white-list|mydumpers|syncers)"
                            + "|mysql-instances\\[]/(black-white-list|mydumper|syncer)",
                    "DM does not use it for any source of this task."),
            new Reason(
                    "task/(loaders|clean-dump-file)"
                            + "|mysql-instances\\[]/(loader|loader-config-name|loader-thread|mydumper-thread)"
                            + "|mydumper(s\\[])?/(mydumper-path|threads|chunk-filesize|statement-size|rows|skip-tz-utc)",
                    "Tidewire copies without dump files. See writers and copy-rate."),
            new Reason(
                    "task/experimental|mysql-instances\\[]/syncer-thread|(from|target-database)/max-allowed-packet"
                            + "|syncer(s\\[])?/(meta-file|worker-count|batch|queue-size|compact|multiple-rows|multipleRows|max-retry|disable-detect)"
                            + "|source/checker",
                    "Tidewire sizes its batches and retries by itself. See writers."),
            new Reason(
                    "syncer(s\\[])?/(safe-mode|safe-mode-duration)",
                    "Tidewire applies each change once. After replay-until, it stops at a row that conflicts, and does not overwrite it."),
            new Reason(
                    "task/(validators|ignore-checking-items)|mysql-instances\\[]/validator-config-name",
                    "Run tidewire check and tidewire verify."),
            new Reason(
                    "task/(online-ddl|online-ddl-scheme|shadow-table-rules|trash-table-rules)",
                    "Tidewire follows gh-ost and pt-online-schema-change without a setting."),
            new Reason(
                    "task/strict-optimistic-shard-mode",
                    "Tidewire has one way to follow the DDL of shards. See docs/merging.md."),
            new Reason(
                    "task/(timezone|ansi-quotes)|(from|target-database)/session|source/(charset|flavor)|syncer(s\\[])?/enable-ansi-quotes",
                    "Tidewire asks the servers and sets up its own sessions, so that values arrive unchanged."),
            new Reason("task/collation_compatible", "Tidewire takes the target's nearest collation. See collation."),
            new Reason(
                    "source/(enable-relay|relay-dir|relay-binlog-name|relay-binlog-gtid|purge|meta-dir)",
                    "Tidewire does not read DM's relay log, so the source must still have its binlog from start-at on."),
            new Reason(
                    "source/(enable|server-id|tracer|auto-fix-gtid)|syncer(s\\[])?/(auto-fix-gtid|enable-gtid)"
                            + "|task/(enable-heartbeat|disable-heartbeat|heartbeat-update-interval|heartbeat-report-interval|remove-meta)",
                    "It concerns only DM's own processes."),
            new Reason(
                    "mysql-instances\\[]/meta|meta/binlog-(name|pos|gtid)",
                    "It is not the position that this task starts at."),
            new Reason(
                    "security/(ssl-(cert|key)(-bytes|-base64)?|cert-allowed-cn)",
                    "Tidewire has no client certificates, so the account must not require one."),
            new Reason(
                    "security/ssl-ca-(bytes|base64)",
                    "Save this authority as a PEM file, and name it in source-ca or target-ca."));

    private LeftoverKeys() {}

    static void report(Section file, Remarks remarks) {
        file.forEachUnread((section, key) -> {
            Optional<Reason> reason = REASONS.stream()
                    .filter(known -> (section.kind() + "/" + key).matches(known.keys()))
                    .findFirst();
            if (reason.isEmpty()) {
                boolean mayBePassword =
                        section.kind().matches("from|target-database|security") || !key.matches("[\\w-]{1,40}");
                remarks.decide(
                        mayBePassword ? section.placeWithoutName(key) : section.place(key),
                        "Tidewire does not know this key. Check its spelling, and whether it changes which rows arrive.");
            } else if (section.has(key)) {
                remarks.note(section.place(key), reason.get().text());
            }
        });
    }
}
