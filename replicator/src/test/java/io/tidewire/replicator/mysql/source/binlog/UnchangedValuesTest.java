package io.tidewire.replicator.mysql.source.binlog;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.flavor.TestFlavors;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class UnchangedValuesTest {
    private static final List<LoggedType> TYPES = List.of(
            new LoggedType(LoggedType.LONG, 0, 0),
            new LoggedType(LoggedType.VARCHAR, 300, 0),
            new LoggedType(LoggedType.BLOB, 3, 0),
            new LoggedType(LoggedType.BIT, 9, 0),
            new LoggedType(LoggedType.GEOMETRY, 4, 0));

    private static byte[] value(LoggedType type, Random random) {
        int extent = Cells.extent(type);
        int length = extent > 0 ? extent : random.nextInt(3) * random.nextInt(120);
        byte[] bytes = new byte[length + Math.max(0, -extent)];
        random.nextBytes(bytes);
        for (int i = 0; i < -extent; i++) {
            bytes[i] = (byte) (length >> (8 * i));
        }
        return random.nextInt(6) == 0 ? null : bytes;
    }

    private static void image(ByteArrayOutputStream out, byte[][] values) {
        BitSet nulls = new BitSet();
        IntStream.range(0, values.length).forEach(i -> nulls.set(i, values[i] == null));
        out.writeBytes(Arrays.copyOf(nulls.toByteArray(), (values.length + 7) / 8));
        Stream.of(values).filter(Objects::nonNull).forEach(out::writeBytes);
    }

    private static Event update(List<LoggedType> types, Random random) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        byte[] head = new byte[3 + Event.HEADER + 8];
        head[3 + 4] = 24;
        out.writeBytes(head);
        out.write(types.size());
        IntStream.range(0, 2 * ((types.size() + 7) / 8)).forEach(i -> out.write(0xFF));
        int changesOneIn = 1 + random.nextInt(10);
        for (int rows = 1 + random.nextInt(5); rows > 0; rows--) {
            byte[][] before = types.stream().map(type -> value(type, random)).toArray(byte[][]::new);
            image(out, before);
            image(
                    out,
                    IntStream.range(0, before.length)
                            .mapToObj(i -> random.nextInt(changesOneIn) == 0 ? value(types.get(i), random) : before[i])
                            .toArray(byte[][]::new));
        }
        return new Event(out.toByteArray(), 3, out.size() - 3);
    }

    private static List<List<Object>> decoded(Event event, RowImages images) {
        List<List<Object>> changes = new ArrayList<>();
        RowsEvent.read(event, TestFlavors.named("mariadb"), images, 1, change -> {
            List<Integer> all =
                    IntStream.range(0, images.table().columns().size()).boxed().toList();
            for (Row row : List.of(change.before(), change.after())) {
                changes.add(
                        List.of(Arrays.deepToString(all.stream().map(row::get).toArray()), row.size()));
            }
            assertThat(change.after().differences(change.before()).stream()
                            .boxed()
                            .toList())
                    .isEqualTo(all.stream()
                            .filter(i -> !Objects.deepEquals(
                                    change.before().get(i), change.after().get(i)))
                            .toList());
        });
        return changes;
    }

    @Test
    void aShortenedEventDecodesToTheSameRows() {
        Random random = new Random(1);
        UnchangedValues unchanged = new UnchangedValues();
        int shortened = 0;
        for (int i = 0; i < 2_000; i++) {
            List<LoggedType> types = random.ints(1 + random.nextInt(20), 0, 3 + random.nextInt(3))
                    .mapToObj(TYPES::get)
                    .toList();
            List<Column> columns = IntStream.range(0, types.size())
                    .mapToObj(n -> new Column("c" + n, "blob", Family.BINARY, "blob", true, 0, 0, 0, "", "", "", ""))
                    .toList();
            TableName name = new TableName("db", "t");
            RowImages images = new RowImages(
                    new Table(new Entry(name, Entry.Kind.TABLE, "innodb", ""), columns, List.of(), ""), name, types);
            Event event = update(types, random);
            Event shorter = unchanged.shorten(
                    event, types.stream().mapToInt(Cells::extent).toArray());
            assertThat(decoded(shorter, images)).isEqualTo(decoded(event, images));
            shortened += shorter.length() < event.length() ? 1 : 0;
        }
        assertThat(shortened).isBetween(200, 1_800);
    }
}
