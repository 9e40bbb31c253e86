<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.tidewire</groupId>
    <artifactId>tidewire</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>tidewire-replicator</artifactId>
  <description>Copies, follows and verifies.</description>

  <dependencies>
    <dependency>
      <groupId>io.tidewire</groupId>
      <artifactId>tidewire-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.debezium</groupId>
      <artifactId>mysql-binlog-connector-java</artifactId>
      <version>0.42.1</version>
    </dependency>
    <dependency>
      <groupId>com.mysql</groupId>
      <artifactId>mysql-connector-j</artifactId>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <version>2.23.0</version>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
    <dependency>
      <groupId>io.tidewire</groupId>
      <artifactId>tidewire-testkit</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
