package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What tidewire accounts prints runs on the target, and gives the applications their logins and no more than their rights. */
class AccountsTest {
    private static String as(Server server, String user, String password, String query) {
        String url = "jdbc:mysql://" + server.host() + ":" + server.port()
                + "/?allowPublicKeyRetrieval=true&sslMode=PREFERRED";
        try (Connection connection = DriverManager.getConnection(url, user, password);
                Statement sql = connection.createStatement()) {
            sql.execute(query);
            return "done";
        } catch (SQLException e) {
            return "refused";
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MYSQL_TO_TIDB", "MARIADB_TO_TIDB", "MYSQL_TO_MYSQL"})
    void accountsLogInAndHaveTheirRights(Route route) throws Exception {
        route.orSkip();
        boolean mysql = route.sourceKind() == ServerKind.MYSQL;
        String odd = "o'dd\nDROP";
        try (Server source = Servers.start(route.sourceKind(), "UTC", "--loose-mysql-native-password=ON");
                Server target = route.targetKind() == ServerKind.TIDB
                        ? Servers.start(ServerKind.TIDB, "UTC", "[security]", "auto-tls = true")
                        : Servers.start(route.targetKind(), "UTC", "--loose-mysql-native-password=ON")) {
            for (Server server : List.of(source, target)) {
                server.execute(
                        "CREATE DATABASE shop",
                        "CREATE TABLE shop.t (a INT, secret INT)",
                        "CREATE TABLE shop.u (a INT)",
                        "CREATE DATABASE other");
            }
            source.execute(
                    "CREATE USER app IDENTIFIED BY 'first'",
                    "GRANT SELECT, INSERT ON `sho_`.* TO app",
                    "CREATE USER `" + odd + "` IDENTIFIED " + (mysql ? "WITH mysql_native_password " : "")
                            + "BY 'second' WITH MAX_QUERIES_PER_HOUR 900",
                    "CREATE ROLE reader",
                    "CREATE ROLE inner_role",
                    "GRANT SELECT ON shop.u TO inner_role",
                    "GRANT inner_role TO reader",
                    "GRANT reader TO `" + odd + "`",
                    "SET DEFAULT ROLE reader " + (mysql ? "TO" : "FOR") + " `" + odd + "`",
                    "GRANT SELECT (a) ON shop.t TO `" + odd + "`",
                    "CREATE USER gone IDENTIFIED BY 'third' REQUIRE SSL ACCOUNT LOCK",
                    "GRANT ALL ON shop.* TO gone",
                    "CREATE USER exotic IDENTIFIED " + (mysql ? "WITH sha256_password BY 'fourth'" : "VIA unix_socket"),
                    "GRANT SELECT ON *.* TO exotic",
                    "CREATE PROCEDURE shop.p() DO 1",
                    "GRANT EXECUTE ON PROCEDURE shop.p TO app",
                    "CREATE USER stranger IDENTIFIED BY 'fifth'",
                    "GRANT ALL ON other.* TO stranger");

            Tidewire.Result result = Tidewire.run(List.of("accounts", "--source", source.url(), "--include", "shop"));

            assertThat(result.exitCode()).as(result.err()).isZero();
            assertThat(result.err()).isEmpty();
            assertThat(result.out())
                    .contains(
                            "NOT CARRIED for `exotic`",
                            "ON PROCEDURE",
                            "SELECT (`a`)",
                            "MAX_QUERIES_PER_HOUR 900",
                            "REQUIRE SSL ACCOUNT LOCK")
                    .doesNotContain("stranger", "CREATE USER IF NOT EXISTS `root`");
            target.execute(result.out().replaceAll("(?m)^-- .*\n", "").split(";\n"));
            assertThat(as(target, "app", "first", "INSERT INTO shop.t VALUES (1, 2)"))
                    .isEqualTo("done");
            assertThat(as(target, odd, "second", "SELECT * FROM shop.u")).isEqualTo("done");
            assertThat(List.of(
                            as(target, "app", "wrong", "DO 1"),
                            as(target, "app", "first", "DELETE FROM shop.t"),
                            as(target, odd, "second", "SELECT secret FROM shop.t"),
                            as(target, "gone", "third", "DO 1"),
                            as(target, "exotic", "", "DO 1")))
                    .containsOnly("refused");
        }
    }

    @Test
    void aGrantOnAShardNeverReachesTheOtherShards() throws Exception {
        try (Server source = Servers.start(ServerKind.MARIADB, "UTC")) {
            source.execute(
                    "CREATE DATABASE shop_1",
                    "CREATE TABLE shop_1.orders (a INT)",
                    "CREATE USER one",
                    "GRANT SELECT ON shop_1.orders TO one",
                    "CREATE USER two",
                    "GRANT SELECT ON shop_1.* TO two");
            assertThat(Tidewire.run(List.of(
                                    "accounts", "--source", source.url(), "--merge", "shop_*.orders=shop.orders"))
                            .out())
                    .contains(
                            "NOT CARRIED for `one`@`%`: The grants on `shop_1`.`orders`",
                            "NOT CARRIED for `two`@`%`: The grants on the shards in `shop_1`")
                    .doesNotContain("GRANT SELECT ON `shop`", "GRANT SELECT ON `shop_1`.`orders`");
        }
    }

    @Test
    void aPartialRevokeNeverBecomesAWiderGrant() throws Exception {
        Route.MYSQL_TO_MYSQL.orSkip();
        try (Server source = Servers.start(ServerKind.MYSQL, "UTC", "--loose-partial-revokes=ON")) {
            assumeTrue(!source.version().startsWith("5."), "MySQL 5.7 has no partial revokes.");
            source.execute(
                    "CREATE DATABASE shop",
                    "CREATE USER app",
                    "GRANT SELECT, INSERT ON *.* TO app",
                    "REVOKE SELECT ON shop.* FROM app");
            assertThat(Tidewire.run(List.of("accounts", "--source", source.url()))
                            .out())
                    .contains("GRANT INSERT ON *.* TO `app`@`%`;", "partial revokes")
                    .doesNotContain("GRANT SELECT");
        }
    }
}
