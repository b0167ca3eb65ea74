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

  <artifactId>ulda-project-checks</artifactId>
  <description>Tests of the project as a whole: its public API, and the Java in its docs.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <!-- Whatever a snippet in the docs may use. -->
  <dependencies>
    <dependency>
      <groupId>io.github.ulda4j</groupId>
      <artifactId>ulda-jetty</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.github.ulda4j</groupId>
      <artifactId>ulda-postgres</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.github.ulda4j</groupId>
      <artifactId>ulda-sqlite-storage</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.github.ulda4j</groupId>
      <artifactId>ulda-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.eclipse.jetty.ee10</groupId>
      <artifactId>jetty-ee10-servlet</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
