package io.tidewire.benchmarks;

import static java.util.stream.Collectors.joining;

import io.tidewire.testkit.Programs;
import io.tidewire.testkit.Server;
import java.io.IOException;
import java.util.Locale;
import java.util.stream.IntStream;

/** Workloads that each stress one thing. They need a MariaDB source. */
enum Workload implements Backlog {
    WRITE_ONLY("sysbench `oltp_write_only`", 1_000_000, "", "", 4),
    INSERTS(
            "Inserts only",
            1_000_000,
            "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, k INT, c CHAR(120), KEY (k))",
            "INSERT INTO t (k, c) SELECT RAND() * 1e6, REPEAT(MD5(RAND()), 3) FROM seq_1_to_10",
            10),
    HOT_ROWS(
            "Ten hot rows",
            300_000,
            "CREATE TABLE t (id INT PRIMARY KEY, n BIGINT) SELECT seq id, 0 n FROM seq_0_to_9",
            "UPDATE t SET n = n + 1 WHERE id IN (i % 10, (i + 3) % 10)",
            2),
    WIDE_ROWS(
            "Rows of 100 columns and 4 KB",
            100_000,
            IntStream.range(0, 100)
                    .mapToObj(n -> "CAST(SHA1(seq + " + n + ") AS BINARY(40)) c" + n)
                    .collect(joining(
                            ", ", "CREATE TABLE t (id INT PRIMARY KEY) SELECT seq id, ", " FROM seq_0_to_19999")),
            "UPDATE t SET c50 = SHA1(i) WHERE id IN (i * 7919 % 10000, 10000 + i * 7919 % 10000)",
            2),
    KEYLESS(
            "A keyless table of 1,000 rows",
            40_000,
            "CREATE TABLE t (a INT, n INT, c CHAR(32)) SELECT seq a, 0 n, MD5(seq) c FROM seq_0_to_999",
            "UPDATE t SET n = n + 1 WHERE a IN (i * 7919 % 500, 500 + i * 7919 % 500)",
            2),
    FAR("`oltp_write_only`, target 2 ms away", 1_000_000, "", "", 4);

    private final String title;
    final int changes;
    private final String tables;
    private final String transaction;
    private final int changesEach;

    Workload(String title, int changes, String tables, String transaction, int changesEach) {
        this.title = title;
        this.changes = changes;
        this.tables = tables;
        this.transaction = transaction;
        this.changesEach = changesEach;
    }

    @Override
    public String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    @Override
    public String title() {
        return String.format(Locale.ROOT, "%s: %,d row changes", title, changes);
    }

    @Override
    public void run(Server source) throws IOException {
        run(source, changes);
    }

    @Override
    public void prepare(Server source) throws IOException {
        source.execute("CREATE DATABASE bench");
        if (tables.isEmpty()) {
            sysbench(source, 100_000, "prepare");
        } else {
            source.execute("USE bench", tables);
        }
    }

    void run(Server source, int count) throws IOException {
        if (tables.isEmpty()) {
            sysbench(source, 100_000, "--threads=4 --time=0 --events=" + count / changesEach + " run");
        } else {
            source.execute(
                    "USE bench",
                    "BEGIN NOT ATOMIC FOR i IN 1 .. " + count / changesEach + " DO " + transaction + "; END FOR; END");
        }
    }

    static String sysbench(Server server, int rowsEach, String more) throws IOException {
        return Programs.run(new ProcessBuilder(("sysbench oltp_write_only --tables=4 --table-size=" + rowsEach
                        + " --rand-type=uniform --mysql-db=bench"
                        + " --mysql-host=127.0.0.1 --mysql-user=root --mysql-password=" + server.password()
                        + " --mysql-port=" + server.port() + " " + more)
                .split(" ")));
    }
}
