<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.tidewire</groupId>
    <artifactId>tidewire</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>tidewire-core</artifactId>
  <description>Pure logic that all parts share. Java 8, with no dependencies.</description>

  <properties>
    <maven.compiler.release>8</maven.compiler.release>
    <maven.compiler.testRelease>17</maven.compiler.testRelease>
  </properties>
</project>
