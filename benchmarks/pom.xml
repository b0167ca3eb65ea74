<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.ulda4j</groupId>
    <artifactId>ulda4j</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>ulda-benchmarks</artifactId>
  <description>The load generator behind benchmarks/run.</description>

  <dependencies>
    <dependency>
      <groupId>io.github.ulda4j</groupId>
      <artifactId>ulda-jetty</artifactId>
    </dependency>
    <dependency>
      <groupId>io.github.ulda4j</groupId>
      <artifactId>ulda-postgres</artifactId>
    </dependency>
  </dependencies>
</project>
