package io.tidewire.replicator.spool;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.replicator.binlog.EventBuffer;
import io.tidewire.replicator.binlog.Transaction;
import io.tidewire.replicator.schema.TableName;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

class FramesTest {
    private static String text(Random random) {
        return random.ints(random.nextInt(20), 1, 0x3000)
                .mapToObj(Character::toString)
                .collect(joining());
    }

    private static Transaction transaction(Random random) {
        EventBuffer rows = new EventBuffer();
        byte[] bytes = new byte[random.nextInt(1 << random.nextInt(18))];
        random.nextBytes(bytes);
        rows.append(bytes, bytes.length);
        return new Transaction(
                text(random),
                text(random),
                text(random),
                text(random),
                random.nextLong(),
                random.nextLong(),
                List.of(),
                rows,
                Set.of(new TableName(text(random), text(random))),
                Transaction.Ending.values()[random.nextInt(4)],
                text(random));
    }

    private static byte[] written(Transaction transaction) throws IOException {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        assertThat(Frames.write(file, Frames.head(transaction), transaction.rows()))
                .isEqualTo(file.size());
        return file.toByteArray();
    }

    private static Frames.Frame read(byte[] file) throws IOException {
        return Frames.read(new ByteArrayInputStream(file), file.length);
    }

    @Test
    void aTransactionComesBackAsItWas() throws IOException {
        Random random = new Random(1);
        for (int round = 0; round < 300; round++) {
            Transaction original = transaction(random);
            Transaction back = Frames.transaction(null, read(written(original)));
            assertThat(back).usingRecursiveComparison().ignoringFields("rows").isEqualTo(original);
            assertThat(back.rows().read(0, (int) back.rows().size()))
                    .isEqualTo(original.rows().read(0, (int) original.rows().size()));
        }
    }

    @Test
    void anyCutOrFlippedBitIsNoticed() throws IOException {
        Random random = new Random(2);
        for (int round = 0; round < 500; round++) {
            byte[] file = written(transaction(random));
            byte[] cut = Arrays.copyOf(file, random.nextInt(file.length));
            file[random.nextInt(random.nextBoolean() ? 4 : file.length)] ^= (byte) (1 << random.nextInt(8));
            assertThatThrownBy(() -> read(cut)).isInstanceOf(IOException.class);
            assertThatThrownBy(() -> read(file)).isInstanceOf(IOException.class);
        }
    }
}
