package io.tidewire.proxy.wire;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.Random;
import org.junit.jupiter.api.Test;

class StatementCommandsTest {
    private static byte[] bytes(Random random, int count) {
        byte[] bytes = new byte[count];
        random.nextBytes(bytes);
        return bytes;
    }

    @Test
    void anExecutionWithoutTypesBecomesTheOneThatHasThem() {
        Random random = new Random(1);
        for (int parameters = 1; parameters < 300; parameters++) {
            byte[] head = bytes(random, 10 + (parameters + 7) / 8);
            byte[] types = bytes(random, 2 * parameters);
            byte[] values = bytes(random, random.nextInt(3) * random.nextInt(2_000));
            byte[] typed = ByteBufUtil.getBytes(Unpooled.wrappedBuffer(head, new byte[] {1}, types, values));
            byte[] bare = ByteBufUtil.getBytes(Unpooled.wrappedBuffer(head, new byte[] {0}, values));

            assertThat(StatementCommands.types(new PayloadReader(typed), parameters))
                    .isEqualTo(types);
            assertThat(StatementCommands.types(new PayloadReader(bare), parameters))
                    .isNull();
            assertThat(StatementCommands.withTypes(bare, types)).isEqualTo(typed);
            assertThat(StatementCommands.withTypes(typed, bytes(random, 2 * parameters)))
                    .isEqualTo(typed);
        }
    }
}
