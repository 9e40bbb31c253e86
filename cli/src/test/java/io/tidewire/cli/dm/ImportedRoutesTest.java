package io.tidewire.cli.dm;

import static io.tidewire.cli.dm.Imported.HEAD;
import static io.tidewire.cli.dm.Imported.source;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.replicator.model.schema.TableName;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ImportedRoutesTest {
    private static final DmPosition POSITION = DmPosition.of("binlog.000001", 4, "");

    @TempDir
    Path folder;

    /** Routes are FROM=TO, and like the tables of DM's checkpoint they stand between blanks. All sources are alike. */
    private Imported run(String list, String routes, String tables, String... ids) throws IOException {
        List<String> rules = words(routes)
                .map(route -> route.split("=", 2))
                .map(sides -> "{schema-pattern: '" + sides[0].replace(".", "', table-pattern: '") + "', target-schema: "
                        + sides[1].replace(".", ", target-table: ") + "}")
                .toList();
        List<Integer> names = IntStream.range(0, rules.size()).boxed().toList();
        Checkpoint checkpoint = new Checkpoint(
                Optional.of(POSITION),
                Optional.of(POSITION),
                words(tables)
                        .map(table -> table.split("\\.", 2))
                        .collect(toMap(name -> new TableName(name[0], name[1]), name -> POSITION)),
                false,
                List.of(),
                List.of());
        return Imported.of(
                folder,
                Stream.of(ids).collect(toMap(id -> id, id -> checkpoint)),
                HEAD + "block-allow-list: {l: {" + list + "}}\n"
                        + names.stream()
                                .map(name -> name + ": " + rules.get(name))
                                .collect(joining(", ", "routes: {", "}\n"))
                        + "mysql-instances: "
                        + Stream.of(ids)
                                .map(id -> "{source-id: " + id + ", block-allow-list: l, route-rules: " + names + "}")
                                .toList(),
                Stream.of(ids).map(id -> source(id)).toArray(String[]::new));
    }

    private static Stream<String> words(String text) {
        return Stream.of(text.split(" ", -1)).filter(word -> !word.isEmpty());
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
            do-dbs: [a] ; a=b a.t=c.u a.v=d ; a.t a.x ; a.t=c.u a.v=d.v a=b ; "" ; ""
            do-dbs: [a] ; a.t1=b.t a.t2=b.T ; "" ; "" ; a.t1=b.t a.t2=b.T ; ""
            do-dbs: ['s*'] ; s*.o_*=s.o ; "" ; "" ; s*.o_*=s.o ; ""
            do-dbs: [a] ; a.o_[01]=b.o ; "" ; "" ; a.o_0=b.o a.o_1=b.o ; ""
            do-dbs: ['s_*'] ; s_*=s ; "" ; "" ; s_*.*=s.* ; ""
            do-dbs: [a] ; a=b.all ; "" ; "" ; a.*=b.all ; ""
            do-dbs: [a, b] ; a=b ; "" ; "" ; a.*=b.* b.*=b.* ; ""
            do-dbs: [a] ; a.old=a.t ; a.old a.t ; "" ; a.t=a.t a.old=a.t ; ""
            do-dbs: [a] ; z=b ; "" ; "" ; "" ; ""
            do-tables: [{db-name: 's_*', tbl-name: 'o_*'}] ; s_*.o_*=s.o s_*=s ; "" ; "" ; s_*.o_*=s.o ; ""
            do-dbs: ['s_*'] ; s_*.o_*=s.o s_*=s ; s_1.o_1 s_1.x ; "" ; s_*.o_*=s.o s_*.*=s.* ; ""
            do-dbs: ['s_*'] ; s_1.o=t.o s_*=s ; s_1.o s_1.x ; s_1.o=t.o s_1.x=s.x ; "" ; cannot express
            do-dbs: [a] ; a=mysql ; "" ; "" ; "" ; system database
            do-dbs: [shop] ; "" ; Shop.t ; "" ; "" ; matches Shop.t
            """)
    void oneSource(String list, String routes, String tables, String rename, String merge, String decision)
            throws IOException {
        Imported imported = run(list, routes, tables, "a");
        assertThat(imported.get("t", "rename")).isEqualTo(rename);
        assertThat(imported.get("t", "merge")).isEqualTo(merge);
        imported.assertDecision(decision);
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
            do-dbs: [a] ; "" ; "" ; a.*=a.*
            do-dbs: [a] ; a=b ; "" ; a.*=b.*
            do-dbs: [a] ; a.t=b.t ; a.t a.u ; a.t=b.t a.*=a.*
            ignore-dbs: [x] ; "" ; a.t ; a.t=a.t
            """)
    void whatTwoSourcesShareIsMerged(String list, String routes, String tables, String merge) throws IOException {
        Imported imported = run(list, routes, tables, "a", "b");
        for (String task : List.of("t-a", "t-b")) {
            assertThat(imported.get(task, "rename")).isEmpty();
            assertThat(imported.get(task, "merge")).isEqualTo(merge);
        }
        imported.assertDecision("");
    }
}
