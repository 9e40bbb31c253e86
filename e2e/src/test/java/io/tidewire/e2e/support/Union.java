package io.tidewire.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.testkit.Server;
import java.util.ArrayList;
import java.util.List;

/** Compares a merged table with its shards, by the tests' own code. */
public final class Union {
    private final List<List<String>> rows = new ArrayList<>();
    private List<String> columns = List.of();

    /** Adds the tables of a database that are like a pattern. With a task's name, each row gets its origin. */
    public Union add(Server source, String database, String like, String task) {
        for (List<String> table : source.rows("SHOW TABLES FROM " + database + " LIKE '" + like + "'")) {
            String name = database + "." + table.get(0);
            columns = names(source, name);
            source.rows("SELECT *" + (task.isEmpty() ? "" : ", '" + task + ":" + name + "'") + " FROM " + name)
                    .forEach(rows::add);
        }
        return this;
    }

    private static List<String> names(Server server, String table) {
        return server.rows("SHOW COLUMNS FROM " + table).stream()
                .map(column -> column.get(0))
                .filter(name -> !name.equals("origin"))
                .toList();
    }

    /** The shards must all have the same columns. */
    public void assertIsIn(Server target, String merged) {
        assertThat(names(target, merged)).as("the columns of " + merged).isEqualTo(columns);
        assertThat(target.rows("SELECT * FROM " + merged).stream()
                        .map(List::toString)
                        .sorted()
                        .toList())
                .as("the rows of " + merged)
                .isNotEmpty()
                .isEqualTo(rows.stream().map(List::toString).sorted().toList());
    }
}
