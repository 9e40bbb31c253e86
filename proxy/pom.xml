<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.tidewire</groupId>
    <artifactId>tidewire</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>tidewire-proxy</artifactId>
  <description>Relays the MySQL wire protocol.</description>

  <dependencies>
    <dependency>
      <groupId>io.tidewire</groupId>
      <artifactId>tidewire-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport</artifactId>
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
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
