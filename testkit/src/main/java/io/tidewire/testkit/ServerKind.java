package io.tidewire.testkit;

/** The kinds of server that the testkit can start, and where it looks for each. */
public enum ServerKind {
    MARIADB("MariaDB", "mariadbd", "TIDEWIRE_MARIADBD", "mariadb:10.11"),
    MYSQL("MySQL", "mysqld", "TIDEWIRE_MYSQLD", "mysql:8.4"),
    TIDB("TiDB", "tidb-server", "TIDEWIRE_TIDB_SERVER", "pingcap/tidb:v8.5.1");

    private final String title;
    final String binary;
    final String variable;
    final String image;

    ServerKind(String title, String binary, String variable, String image) {
        this.title = title;
        this.binary = binary;
        this.variable = variable;
        this.image = image;
    }

    @Override
    public String toString() {
        return title;
    }
}
