package io.tidewire.core.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ClassifierTest {
    private static final Syntax MARIADB = Syntax.DEFAULT.onServer(true, 101119);
    private static final String EXAMPLES = """
            create database if not exists d                                    | CREATE_DATABASE [d]
            ALTER DATABASE CHARACTER SET latin1                                | ALTER_DATABASE []
            ALTER SCHEMA charset CHARSET latin1                                | ALTER_DATABASE [charset]
            DROP SCHEMA IF EXISTS `d e`                                        | DROP_DATABASE [d e]
            CREATE OR REPLACE TABLE d.t (a INT)                                | CREATE_TABLE [d.t]
            CREATE TABLE /*! IF NOT EXISTS */ t (LIKE d.u)                     | CREATE_TABLE [t, d.u]
            /*!50100 alter table t add b int */                                | ALTER_TABLE [t]
            SET STATEMENT a=1, b=(1) FOR ALTER ONLINE TABLE t WAIT 5 RENAME u  | ALTER_TABLE [t, u]
            ALTER TABLE t RENAME COLUMN a TO b, RENAME TO d.u                  | ALTER_TABLE [t, d.u]
            ALTER TABLE t EXCHANGE PARTITION p WITH TABLE d.u                  | ALTER_TABLE [t, d.u]
            ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4                     | ALTER_TABLE [t]
            CREATE UNIQUE INDEX i USING BTREE ON d.t (a)                       | CHANGE_INDEX [d.t]
            DROP INDEX `on` ON t                                               | CHANGE_INDEX [t]
            RENAME TABLE a NOWAIT TO b, d.c TO a                               | RENAME_TABLE [a, b, d.c, a]
            truncate`t`                                                        | TRUNCATE_TABLE [t]
            DROP TABLE IF EXISTS `a`,d.b                                       | DROP_TABLE [a, d.b]
            DROP /*!40005 TEMPORARY */ TABLE IF EXISTS t                       | DROP_TEMPORARY [t]
            CREATE TEMPORARY TABLE t (a INT)                                   | CREATE_TEMPORARY [t]
            CREATE ALGORITHM=MERGE DEFINER=a@10.0.0.1 SQL SECURITY INVOKER VIEW v AS SELECT 1 | DEFINE_VIEW [v]
            CREATE DEFINER=CURRENT_USER() TRIGGER g BEFORE INSERT ON t FOR EACH ROW DO 1 | PROGRAM [g]
            CREATE DEFINER=`a`@`%` PROCEDURE p() DROP TABLE t                  | PROGRAM [p]
            ALTER SEQUENCE s RESTART                                           | DEFINE_SEQUENCE [s]
            CREATE USER u IDENTIFIED BY 'x'                                    | ACCOUNT []
            SET PASSWORD FOR u = 'x'                                           | ACCOUNT []
            ANALYZE TABLE t                                                    | MAINTENANCE []
            ANALYZE UPDATE t SET a = 1                                         | OTHER []
            INSERT IGNORE d.t SELECT * FROM u                                  | WRITE [d.t]
            UPDATE a JOIN (d.b, c) ON a.x = b.x SET a.y = 1                    | WRITE [a, d.b, c]
            DELETE x FROM d.a x STRAIGHT_JOIN b WHERE 1                        | WRITE [x, d.a, b]
            WITH z AS (SELECT 1), y (i) AS (SELECT 2) DELETE FROM t WHERE 1    | WRITE [t]
            WITH z AS (SELECT 1) SELECT * FROM z FOR UPDATE                    | OTHER []
            LOAD DATA INFILE 'f' REPLACE INTO TABLE t                          | WRITE [t]
            BEGIN NOT ATOMIC DELETE FROM t; END                                | OTHER []
            ROLLBACK TO `commit`                                               | ROLLBACK_TO_SAVEPOINT [commit]
            XA COMMIT X'61',X'',1                                              | XA_COMMIT []
            SELECT f()                                                         | OTHER []
            """;

    static Stream<Arguments> examples() {
        return EXAMPLES.lines().map(line -> line.split(" *\\| ")).map(pair -> Arguments.of(pair[0], pair[1]));
    }

    private static String classify(String sql) {
        Classified statement = Classifier.classify(sql, MARIADB);
        return statement.kind() + " " + statement.names();
    }

    @ParameterizedTest
    @MethodSource("examples")
    void findsKindAndNamesWhateverStandsBetweenTheWords(String sql, String expected) {
        assertThat(classify(sql)).isEqualTo(expected);
        String[] blanks = {" ", "\r\n", "\t", " /* DROP TABLE x */ ", " -- 'x\n", " # x\r\n"};
        Random random = new Random(3);
        for (int i = 0; i < 50; i++) {
            StringBuilder noisy = new StringBuilder();
            for (Token token : new Tokens(sql, MARIADB).toList()) {
                noisy.append(blanks[random.nextInt(blanks.length)]).append(sql, token.start(), token.end());
            }
            assertThat(classify(noisy.toString())).as(noisy.toString()).isEqualTo(expected);
        }
    }

    @ParameterizedTest
    @MethodSource("examples")
    void aCutOffStatementIsStillClassified(String sql) {
        for (int length = 0; length < sql.length(); length++) {
            assertThat(Classifier.classify(sql.substring(0, length), MARIADB).kind())
                    .isNotNull();
        }
    }
}
