package io.tidewire.replicator.model.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.replicator.model.schema.TableName;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MergesTest {
    private static Optional<String> destination(String table, String... rules) {
        return new Merges(Stream.of(rules).map(Merge::parse).toList(), "")
                .destination(new TableName("s_1", table))
                .map(TableName::toString);
    }

    @Test
    void aRuleForOneTableWinsOverOneForADatabaseInAnyOrder() {
        assertThat(destination("o_1", "s_*.*=s.*", "s_*.o_*=s.o")).hasValue("s.o");
        assertThat(destination("o_1", "s_*.o_*=s.o", "s_*.*=s.*")).hasValue("s.o");
        assertThat(destination("x", "s_*.o_*=s.o", "s_*.*=s.*")).hasValue("s.x");
    }

    @Test
    void twoRulesOfOneKindMustAgree() {
        assertThatThrownBy(() -> destination("o_1", "s_*.o_*=s.o", "s_*.*=s.*", "s_1.*=s.all"))
                .hasMessageContaining("matches both");
    }
}
