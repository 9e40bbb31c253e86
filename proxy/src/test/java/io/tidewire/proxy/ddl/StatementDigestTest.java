package io.tidewire.proxy.ddl;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.core.sql.Syntax;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class StatementDigestTest {
    private static final List<String> WORDS = List.of(
            "ALTER", "TABLE", "t", "ADD", "c", "INT", "DEFAULT", "1", "COMMENT", "'a /* b */  c;'", ",", "`d -- e`");
    private static final List<String> BLANKS =
            List.of(" ", "\r\n", "\t ", " /* trace 7 */ ", "/**/", " -- x\n", " # y\r\n");
    private static final List<String> MEANINGFUL =
            List.of("/*!50100 x */", "/*!999999 x */", "/*T![f] x */", "/*M! x */", "/*+ x */", "/* tidewire x */");

    private static String digest(String sql) {
        return StatementDigest.of(sql, Syntax.DEFAULT.onServer(false, 80402), false);
    }

    private static String spell(List<String> words, Random random) {
        return words.stream()
                        .map(word -> BLANKS.get(random.nextInt(BLANKS.size())) + word)
                        .collect(joining())
                + List.of("", ";", " ; ", "; /* z */", " -- z").get(random.nextInt(5));
    }

    @Test
    void onlyTokensAndCommentsWithAMeaningCount() {
        Random random = new Random(1);
        for (int round = 0; round < 2_000; round++) {
            List<String> words = new ArrayList<>(WORDS);
            Collections.shuffle(words, random);
            String plain = digest(String.join(" ", words));
            assertThat(digest(spell(words, random))).isEqualTo(plain);

            List<String> more = new ArrayList<>(words);
            int at = random.nextInt(words.size() + 1);
            more.add(at, MEANINGFUL.get(random.nextInt(MEANINGFUL.size())));
            String commented = digest(spell(more, random));
            assertThat(commented).as("%s", more).isNotEqualTo(plain);
            more.set(at, more.get(at).replace('x', 'y'));
            assertThat(digest(spell(more, random))).as("%s", more).isNotEqualTo(commented);
        }
    }

    @Test
    void aCommentInAStringOrARoutinesBodyCounts() {
        assertThat(digest("ALTER TABLE t COMMENT '/* a */'")).isNotEqualTo(digest("ALTER TABLE t COMMENT '/* b */'"));
        String routine = "/* %s */ CREATE PROCEDURE p() BEGIN DO 1; /* %s */ END";
        assertThat(StatementDigest.of(routine.formatted(1, 1), Syntax.DEFAULT, true))
                .isEqualTo(StatementDigest.of(routine.formatted(2, 1), Syntax.DEFAULT, true))
                .isNotEqualTo(StatementDigest.of(routine.formatted(1, 2), Syntax.DEFAULT, true));
    }
}
