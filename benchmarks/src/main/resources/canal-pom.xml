<?xml version="1.0" encoding="UTF-8"?>
<!-- The class path of the Canal peer. It is resolved only when that benchmark runs, as no build needs it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.tidewire</groupId>
  <artifactId>canal-peer</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>com.alibaba.otter</groupId>
      <artifactId>canal.server</artifactId>
      <version>1.1.7</version>
    </dependency>
    <dependency>
      <groupId>com.alibaba.otter</groupId>
      <artifactId>connector.kafka</artifactId>
      <version>1.1.7</version>
    </dependency>
  </dependencies>
</project>
