package io.tidewire.proxy.mirror;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.core.sql.Syntax;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TrialTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            COMPARE | select `update`, 'into @x' from t where a = ? limit 3
            COMPARE | WITH c AS (SELECT 1) SELECT UNIX_TIMESTAMP(at), user FROM c
            RUN     | SELECT * FROM t WHERE at < now()
            RUN     | SELECT UNIX_TIMESTAMP(), @@version
            RUN     | SELECT * FROM (SELECT a FROM t LIMIT 1) one
            RUN     | SELECT * FROM `information_schema`.tables
            PREPARE | SELECT * FROM t FOR UPDATE
            PREPARE | SELECT * FROM t LOCK IN SHARE MODE
            PREPARE | /* c */ SELECT a INTO OUTFILE 'f' FROM t
            PREPARE | SELECT @n := 1
            PREPARE | SELECT NEXT VALUE FOR s
            PREPARE | SELECT /*!50000 GET_LOCK('a', 1), */ 1
            PREPARE | WITH c AS (SELECT 1) DELETE FROM t
            PREPARE | DROP TABLE t
            PREPARE | SET @@global.read_only = 1
            SET     | SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE
            SKIP    | SET PASSWORD = 'secret'
            SKIP    | COMMIT
            """)
    void onlyWhatIsSafeToRepeatIsRun(Trial.Method method, String sql) {
        assertThat(Trial.of(sql, Syntax.DEFAULT).method()).isEqualTo(method);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SELECT a, b FROM t LIMIT ?, 2         | SELECT a, b FROM t  ORDER BY 1, 2 LIMIT ?, 2
            SELECT a, b FROM t ORDER BY c DESC; # | SELECT a, b FROM t ORDER BY c DESC, 1, 2 ; #
            """)
    void tiesAreBrokenByAllColumns(String sql, String expected) {
        assertThat(Trial.of(sql, Syntax.DEFAULT).withoutTies(sql, 2)).isEqualTo(expected);
    }
}
