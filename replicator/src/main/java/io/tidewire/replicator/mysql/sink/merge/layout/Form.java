package io.tidewire.replicator.mysql.sink.merge.layout;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.PrintedTable;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import io.tidewire.replicator.support.Records;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A definition that some shards have. The names of the components are part of the stored format.
 *
 * @param table as the target would define such a shard alone, without its name, options, constraints and partitions
 * @param ids for each column, the {@link Layout.Slot#id} of the merged table's column that holds its values. It is empty until the
 *     form has joined the merged table.
 */
public record Form(Table table, TableMapping mapping, List<String> ids) {
    private static final TableName NAMELESS = new TableName("", "shard");
    private static final Collations NO_COLLATIONS = new Collations(Map.of(), Map.of(), Map.of());

    /** {@code collations} are those of the server that has printed the table. */
    public static Form of(Table table, TableMapping mapping, Collations collations) {
        PrintedTable printed = PrintedTable.parse(table.definition(), collations);
        List<PrintedTable.Field> fields = printed.columns().stream()
                .map(PrintedTable.Field::statingCollation)
                .toList();
        String collation = Optional.of(printed.options())
                .map(Pattern.compile("DEFAULT CHARSET=\\w+( COLLATE=\\w+)?")::matcher)
                .filter(Matcher::find)
                .map(Matcher::group)
                .orElse("");
        return new Form(
                new Table(
                        new Entry(
                                NAMELESS,
                                Entry.Kind.TABLE,
                                "innodb",
                                table.entry().collation()),
                        table.columns(),
                        table.indexes(),
                        new PrintedTable("CREATE TABLE shard ", fields, printed.indexes(), collation, "").sql()),
                mapping,
                Collections.nCopies(fields.size(), ""));
    }

    /** A printed table without what a merged table never has, as a CREATE TABLE for {@code name}. */
    public static String bare(String definition, TableName name) {
        PrintedTable printed = PrintedTable.parse(definition, NO_COLLATIONS);
        return new PrintedTable(
                        "CREATE TABLE " + Table.encode(name.quoted()) + " ",
                        printed.columns(),
                        printed.indexes(),
                        printed.options().replaceAll("\\b(AUTO_INCREMENT=\\d+|ENGINE=\\w+)", ""),
                        "")
                .sql();
    }

    public Form withIds(List<String> others) {
        return new Form(table, mapping, others);
    }

    /** The name under which the form is stored. */
    public String digest() {
        return UUID.nameUUIDFromBytes(Records.print(this).getBytes(UTF_8))
                .toString()
                .replace("-", "");
    }

    /** The source's table, as far as the form shows it. */
    public Table original(TableName name) {
        Table original = mapping.over(table);
        return new Table(original.entry().named(name), original.columns(), original.indexes(), "");
    }

    /** The id of the column that a shard knows by this name. */
    public Optional<String> idOf(String column) {
        return Optional.of(table.indexOf(column))
                .filter(position -> position >= 0)
                .map(ids::get);
    }

    PrintedTable printed() {
        return PrintedTable.parse(table.definition(), NO_COLLATIONS);
    }

    /** The columns' definitions, in the shard's order. */
    List<ColumnSpec> specs() {
        List<PrintedTable.Field> fields = printed().columns();
        return IntStream.range(0, fields.size())
                .mapToObj(i -> {
                    String sql = fields.get(i).sql();
                    return new ColumnSpec(
                            withIds(sql.substring(new Tokens(sql, Syntax.DEFAULT)
                                            .next()
                                            .end())
                                    .trim()),
                            table.columns().get(i).named(""));
                })
                .toList();
    }

    List<Layout.Key> keys() {
        return printed().indexes().stream()
                .map(key -> new Layout.Key(key.kind(), key.name(), withIds(key.parts())))
                .toList();
    }

    private String withIds(String sql) {
        return Layout.rename(sql, name -> idOf(name).filter(id -> !id.isEmpty()).orElse(name));
    }

    /** For a message. */
    public String show() {
        PrintedTable printed = printed();
        return Table.decode(Stream.concat(
                        printed.columns().stream().map(PrintedTable.Field::sql),
                        printed.keys().stream().map(PrintedTable.Key::sql))
                .collect(joining(", ", "(", ")")));
    }
}
