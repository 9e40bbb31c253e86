package io.tidewire.cli.dm;

import static io.tidewire.cli.dm.Imported.HEAD;
import static io.tidewire.cli.dm.Imported.source;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.cli.settings.UsageException;
import io.tidewire.replicator.model.task.ServerUrl;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DmImportTest {
    @TempDir
    Path folder;

    private Imported run(String ofInstance, String rules) throws IOException {
        return Imported.of(
                folder,
                Map.of(),
                HEAD + "mysql-instances: [{source-id: a, " + ofInstance + "}]\n" + rules,
                source("a"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
            do-dbs: [shop, 'crm*'] ; shop.* crm*.* ; "" ; ""
            do-dbs: [shop], ignore-dbs: [shop] ; shop.* ; "" ; ""
            ignore-dbs: [tmp] ; "" ; tmp.* dm_heartbeat.* ; ""
            do-dbs: [a1], do-tables: [{db-name: 'a*', tbl-name: t}, {db-name: b, tbl-name: u}] ; a1.t ; "" ; ""
            do-tables: [{db-name: a, tbl-name: t}], ignore-tables: [{db-name: a, tbl-name: '*'}] ; a.t ; "" ; ""
            do-dbs: [a], ignore-tables: [{db-name: a, tbl-name: '~_bak$'}] ; a.* ; a.*_bak ; ""
            do-dbs: ['s_[0-13]', 007, no] ; s_0.* s_1.* s_3.* 007.* no.* ; "" ; ""
            do-dbs: [a, '~^s_[0-9]+$'] ; a.* ; "" ; '~^s_[0-9]+$' has no equal
            do-dbs: [a.b] ; "" ; "" ; takes every table
            do-db: [a] ; "" ; dm_heartbeat.* ; l.do-db (task.yaml:5)
            """)
    void lists(String list, String include, String exclude, String decision) throws IOException {
        Imported imported = run("block-allow-list: l", "block-allow-list: {l: {" + list + "}}");
        assertThat(imported.get("t", "include")).isEqualTo(include);
        assertThat(imported.get("t", "exclude")).isEqualTo(exclude);
        imported.assertDecision(decision);
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
            action: Ignore, table-pattern: 't*', events: [DELETE, truncate table, drop table] ; a.t*:delete,truncate,drop ; ""
            action: Ignore, events: [all dml] ; a.*:insert,update,delete ; ""
            action: Ignore, events: [none dml, delete, create index] ; "" ; ""
            action: Do, events: [insert, all ddl] ; a.*:update,delete ; ""
            action: Do, events: [all dml] ; a.*:truncate,drop ; would apply create table, alter table, rename table
            action: Ignore, events: [drop schema, drop table] ; a.*:drop ; ""
            action: Ignore, events: [drop database] ; "" ; add 'a.*:drop'
            action: Ignore, events: [modify column] ; "" ; would apply modify column
            action: Ignore, sql-pattern: ['^ALTER'] ; "" ; filters.f.sql-pattern
            action: Error, events: [delete] ; "" ; DM pauses
            action: Ignore, table-pattern: '~^t', events: [delete] ; "" ; ""
            """)
    void eventFilters(String filter, String ignore, String decision) throws IOException {
        Imported imported = run("filter-rules: [f]", "filters: {f: {schema-pattern: a, " + filter + "}}");
        assertThat(imported.get("t", "ignore")).isEqualTo(ignore);
        imported.assertDecision(decision);
    }

    @Test
    void aSourcesOwnFiltersCountUnlessTheTaskHasTheSamePatterns() throws IOException {
        Imported imported = Imported.of(folder, Map.of(), HEAD + """
                mysql-instances: [{source-id: a, filter-rules: [f]}]
                filters: {f: {schema-pattern: x, events: [delete], action: Ignore}}
                """, source("a") + """
                filters:
                - {schema-pattern: x, events: [insert], action: Ignore}
                - {schema-pattern: y, events: [update], action: Ignore}
                """);
        assertThat(imported.get("t", "ignore")).isEqualTo("x.*:delete y.*:update");
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
            expression-filters: [e] ; expression-filter: {e: {schema: a, table: t, insert-value-expr: 'c % 2 = 0'}} ; a.t:NOT (c % 2 = 0)
            column-mapping-rules: [m] ; column-mappings: {m: {expression: partition id}} ; column-mappings.m
            mydumper-config-name: d ; mydumpers: {d: {where: id > 5}} ; mydumpers.d.where
            mydumper: {extra-args: '-p s3cret --where id>5'} ; "" ; mydumper.extra-args
            route-rules: [r] ; routes: {r: {schema-pattern: a, target-schema: b, extract-source: {target-column: c}}} ; routes.r.extract-source
            """)
    void rulesForSingleRowsNeedADecision(String ofInstance, String rules, String decision) throws IOException {
        Imported imported = run(ofInstance, rules);
        imported.assertDecision(decision);
        assertThat(imported.get("t", "where")).isEmpty();
    }

    @Test
    void aFileFromWindowsWithAnchorsAndOldSpellings() throws IOException {
        Imported imported = Imported.of(
                folder,
                Map.of(),
                ("\uFEFF---\n" + HEAD.replace("task-mode: all", "task-mode: ALL") + """
                is-sharding: yes # since 1.0
                online-ddl-scheme: gh-ost
                mysql-instances:
                  - &first
                    source-id: a
                    black-white-list: größe
                    loader-thread: 8
                  - <<: *first
                    source-id: b
                black-white-list:
                  größe:
                    do-dbs: ["größe #1"]
                  spare: {do-dbs: [x]}
                loaders: {l: {dir: "s3://b?secret-access-key=s3cret"}}
                """).replace("\n", "\r\n"),
                source("b") + "enable-relay: on",
                source("a"),
                source("c"));
        imported.assertDecision("");
        assertThat(imported.get("t-b", "include")).isEqualTo("größe #1.*");
        assertThat(imported.get("t-b", "source")).isEqualTo("mysql://dm@db-b:3306");
        assertThat(imported.get("t-b", "source-password-file")).isEqualTo("source-b.password");
        assertThat(imported.result().settings())
                .contains(
                        "is-sharding (task.yaml:5)",
                        "online-ddl-scheme (task.yaml:6)",
                        "loader-thread (task.yaml:11)",
                        "black-white-list.spare",
                        "loaders (",
                        "enable-relay (source0.yaml:3)",
                        "source-id (source2.yaml:1)");
    }

    @Test
    void loginsKeepTheirUserAndTls() throws IOException {
        Imported imported = Imported.of(
                folder,
                Map.of(),
                HEAD + "mysql-instances: [{source-id: a}]",
                "source-id: a\nfrom: {host: '::1', port: 3307, user: 'dm@eu%', password:s3cret, security: {ssl-ca: /ca.pem}}");
        assertThat(ServerUrl.parse(imported.get("t", "source"))).hasToString("mysql://dm@eu%@[::1]:3307");
        assertThat(imported.get("t", "source-tls")).isEqualTo("verify-ca");
        assertThat(imported.get("t", "source-ca")).isEqualTo("/ca.pem");
        imported.assertDecision("A key of from (source0.yaml:2)");
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
            {source-id: a, route-rules: [r]} ; {host: h, user: u} ; line 4: mysql-instances.route-rules names a rule
            {source-id: b} ; {host: h, user: u} ; in none of the source files
            {source-id: a}, {source-id: a} ; {host: h, user: u} ; stands twice
            {source-id: a} ; {host: h, user: u password:s3cret} ; from.user has a blank
            {source-id: a} ; {host: h s3cret, user: u} ; not a valid address
            {source-id: a} ; {host: h, user: u, password: *s3cret} ; line 2: this is not YAML
            {source-id: a} ; {host: h, user: u, password: [s3cret]} ; Put quotes
            {source-id: a} ; &x {<<: *x} ; from.user is missing
            """)
    void aMistakeIsNamedWithoutThePassword(String instances, String from, String message) {
        assertThatThrownBy(() -> Imported.of(
                        folder, Map.of(), HEAD + "mysql-instances: [" + instances + "]", "source-id: a\nfrom: " + from))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining(message)
                .hasMessageNotContaining("s3cret");
    }
}
