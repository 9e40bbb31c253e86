package io.tidewire.replicator.kafka.canal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.tidewire.core.sql.Syntax;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.change.SourceDialect;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.support.Clock;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.ZoneOffset;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FlatMessageTest {
    private static final TableName NAME = new TableName("d\"b", "t\\");
    private static final Table TABLE = new Table(
            new Entry(NAME, Entry.Kind.TABLE, "innodb", ""),
            List.of(column("te\"xt", "text", "utf8mb4"), column("😀", "blob", "")),
            List.of(),
            "");
    private static final TableFormat FORMAT = new TableFormat(
            NAME,
            TABLE,
            new SourceDialect(
                    Syntax.DEFAULT,
                    new Collations(Map.of(), Map.of(), Map.of()),
                    false,
                    any -> UTF_8,
                    any -> Optional::of),
            ZoneOffset.UTC);

    private static Column column(String name, String type, String charset) {
        return new Column(name, type, Family.of(type), type, true, 0, 0, 0, charset, "", "", "");
    }

    private static JsonNode message(byte[] text, byte[] bytes) throws IOException {
        Row row = new Row(2, new BitSet());
        row.set(0, text);
        row.set(1, bytes);
        byte[] json = new FlatMessage(Clock.SYSTEM)
                .of(
                        1,
                        new Stamp(0, ""),
                        FORMAT,
                        new FlatMessage.Rows(FlatMessage.Type.INSERT, List.of(row), List.of(), new BitSet()));
        return new ObjectMapper()
                .readTree(UTF_8.newDecoder().decode(ByteBuffer.wrap(json)).toString());
    }

    @Test
    void anyTextAndAnyBytesAreReadBackFromStrictUtf8() throws IOException {
        Random random = new Random(1);
        for (int round = 0; round < 500; round++) {
            int[] characters = IntStream.generate(
                            () -> random.nextInt(random.nextBoolean() ? 0x80 : Character.MAX_CODE_POINT))
                    .filter(point -> Character.getType(point) != Character.SURROGATE)
                    .limit(random.nextInt(round % 50 == 0 ? 40_000 : 20))
                    .toArray();
            String text = new String(characters, 0, characters.length);
            byte[] bytes = new byte[random.nextInt(30)];
            random.nextBytes(bytes);
            JsonNode message = message(text.getBytes(UTF_8), bytes);
            assertThat(message.path("data").get(0).path("te\"xt").asText()).isEqualTo(text);
            assertThat(message.path("data").get(0).path("😀").asText().getBytes(ISO_8859_1))
                    .isEqualTo(bytes);
            assertThat(message.path("database").asText()).isEqualTo(NAME.database());
        }
    }

    @Test
    void halfASurrogatePairStopsTheTask() {
        assertThatThrownBy(() -> message(HexFormat.of().parseHex("61eda080"), new byte[0]))
                .isInstanceOf(TableStop.class)
                .hasMessageContaining("is not text in utf8mb4");
    }
}
