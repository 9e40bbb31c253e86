<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.tidewire</groupId>
    <artifactId>tidewire</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>tidewire-benchmarks</artifactId>
  <description>Side-by-side measurements.</description>

  <dependencies>
    <dependency>
      <groupId>io.tidewire</groupId>
      <artifactId>tidewire-cli</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.tidewire</groupId>
      <artifactId>tidewire-testkit</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.debezium</groupId>
      <artifactId>debezium-api</artifactId>
      <version>3.7.1.Final</version>
      <scope>provided</scope>
    </dependency>
  <dependency>
      <groupId>com.zaxxer</groupId>
      <artifactId>HikariCP</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
