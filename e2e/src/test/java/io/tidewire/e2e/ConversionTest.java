package io.tidewire.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.e2e.support.Route;
import io.tidewire.replicator.model.change.SourceDialect;
import io.tidewire.replicator.model.schema.Addresses;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import java.nio.ByteBuffer;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Our conversions of random values give what the source itself gives a utf8mb4 client. */
class ConversionTest {
    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MYSQL_TO_MYSQL"})
    void textOfEveryCharacterSet(Route route) {
        ServerUrl url = ServerUrl.parse(route.orSkip().source().url());
        Random random = new Random(1);
        try (Session session = new Session("source", url)) {
            SourceDialect source = new SourceServer(url, session).dialect();
            for (ResultRow listed : session.query("SHOW CHARACTER SET WHERE Charset NOT IN ('binary', 'gb18030')")) {
                String charset = listed.text(0);
                // What the set lacks becomes ?, so the text is valid in it.
                String text = IntStream.generate(
                                () -> random.nextInt(new int[] {0x80, 0x500, 0x2700, 0xD7FF}[random.nextInt(4)]))
                        .limit(5_000)
                        .mapToObj(Character::toString)
                        .collect(joining("", "🍋\\", ""));
                String stored =
                        "CONVERT(CONVERT(" + Sql.hex(text.getBytes(UTF_8)) + " USING utf8mb4) USING " + charset + ")";
                ResultRow row = session.row("SELECT " + stored + ", CONVERT(" + stored + " USING utf8mb4)");
                assertThat(source.toUtf8(charset).apply(row.bytes(0)).map(bytes -> new String(bytes, UTF_8)))
                        .as(charset)
                        .contains(row.text(1));
            }
            assertThat(source.toUtf8("sjis").apply(new byte[] {'a', (byte) 0x83}))
                    .isEmpty();
            assertThat(source.toUtf8("ucs2").apply(new byte[] {(byte) 0xD8, 0})).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource({"inet6, 16", "inet4, 4", "uuid, 16"})
    void addresses(String type, int size) {
        Random random = new Random(size);
        try (Session session = new Session(
                "source", ServerUrl.parse(Route.MARIADB_TO_MARIADB.source().url()))) {
            for (int round = 0; round < 1000; round++) {
                ByteBuffer value = ByteBuffer.allocate(size);
                while (value.hasRemaining()) {
                    value.putShort((short)
                            (random.nextInt(3) > 0
                                    ? 0
                                    : random.nextBoolean() ? -1 : random.nextInt() >>> random.nextInt(32)));
                }
                ResultRow printed = session.row("SELECT CAST(" + Sql.hex(value.array()) + " AS " + type + ")");
                if (!printed.isNull(0)) { // MariaDB refuses some UUIDs
                    assertThat(Addresses.print(type, value.array())).isEqualTo(printed.text(0));
                }
            }
        }
    }
}
