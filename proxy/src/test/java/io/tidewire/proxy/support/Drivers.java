package io.tidewire.proxy.support;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.Properties;

/** The JDBC drivers that the build copies, each in a class loader of its own. */
public enum Drivers {
    CONNECTOR_J_5("mysql-connector-java-5.1.49", "com.mysql.jdbc.Driver", "useSSL=false"),
    CONNECTOR_J_8("mysql-connector-j-8.0.33", "com.mysql.cj.jdbc.Driver", "sslMode=DISABLED"),
    CONNECTOR_J_26("mysql-connector-j-26.10.0", "com.mysql.cj.jdbc.Driver", "sslMode=DISABLED"),
    MARIADB_2("mariadb-java-client-2.7.15", "org.mariadb.jdbc.Driver", "useSsl=false"),
    MARIADB_3("mariadb-java-client-3.5.11", "org.mariadb.jdbc.Driver", "sslMode=disable"),
    MARIADB_4("mariadb-java-client-4.0.0", "org.mariadb.jdbc.Driver", "sslMode=disable");

    private final Driver driver;
    private final String plain;

    Drivers(String jar, String name, String plain) {
        this.plain = plain;
        try {
            URL[] path = {Path.of("target/drivers", jar + ".jar").toUri().toURL()};
            driver = (Driver) new URLClassLoader(path, ClassLoader.getPlatformClassLoader())
                    .loadClass(name)
                    .getConstructor()
                    .newInstance();
        } catch (IOException | ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    public Connection connect(int port, String database, String options) throws SQLException {
        String scheme = name().startsWith("MARIADB") ? "mariadb" : "mysql";
        return driver.connect(
                "jdbc:" + scheme + "://127.0.0.1:" + port + "/" + database + "?user=app&password=" + Backends.PASSWORD
                        + "&characterEncoding=UTF-8&" + plain + "&" + options,
                new Properties());
    }
}
