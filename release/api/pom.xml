<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.ulda4j</groupId>
    <artifactId>ulda4j</artifactId>
    <version>0.3.0</version>
    <relativePath>../..</relativePath>
  </parent>

  <artifactId>ulda-api-check</artifactId>
  <packaging>pom</packaging>
  <description>Fails the build if the public API breaks that of 0.2.0, which last-release.jar holds.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.github.ulda4j</groupId>
      <artifactId>ulda-postgres</artifactId>
    </dependency>
    <dependency>
      <groupId>io.github.ulda4j</groupId>
      <artifactId>ulda-sqlite-storage</artifactId>
    </dependency>
    <dependency>
      <groupId>io.github.ulda4j</groupId>
      <artifactId>ulda-testkit</artifactId>
    </dependency>
    <dependency>
      <!-- This and the next are optional in ulda-jetty, whose classes name their types. -->
      <groupId>com.nimbusds</groupId>
      <artifactId>nimbus-jose-jwt</artifactId>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>com.github.siom79.japicmp</groupId>
        <artifactId>japicmp-maven-plugin</artifactId>
        <version>0.27.0</version>
        <executions>
          <execution>
            <goals>
              <goal>cmp</goal>
            </goals>
          </execution>
        </executions>
        <configuration>
          <oldVersion>
            <file>
              <path>${project.basedir}/last-release.jar</path>
            </file>
          </oldVersion>
          <newVersions>
            <dependency>
              <groupId>io.github.ulda4j</groupId>
              <artifactId>ulda-core</artifactId>
              <version>${project.version}</version>
            </dependency>
            <dependency>
              <groupId>io.github.ulda4j</groupId>
              <artifactId>ulda-jetty</artifactId>
              <version>${project.version}</version>
            </dependency>
            <dependency>
              <groupId>io.github.ulda4j</groupId>
              <artifactId>ulda-postgres</artifactId>
              <version>${project.version}</version>
            </dependency>
            <dependency>
              <groupId>io.github.ulda4j</groupId>
              <artifactId>ulda-sqlite-storage</artifactId>
              <version>${project.version}</version>
            </dependency>
            <dependency>
              <groupId>io.github.ulda4j</groupId>
              <artifactId>ulda-testkit</artifactId>
              <version>${project.version}</version>
            </dependency>
          </newVersions>
          <parameter>
            <skipPomModules>false</skipPomModules>
            <onlyModified>true</onlyModified>
            <breakBuildOnBinaryIncompatibleModifications>true</breakBuildOnBinaryIncompatibleModifications>
            <breakBuildOnSourceIncompatibleModifications>true</breakBuildOnSourceIncompatibleModifications>
            <overrideCompatibilityChangeParameters>
              <overrideCompatibilityChangeParameter>
                <!-- A class that implements the method compiles and runs as before. -->
                <compatibilityChange>METHOD_ABSTRACT_NOW_DEFAULT</compatibilityChange>
                <binaryCompatible>true</binaryCompatible>
                <sourceCompatible>true</sourceCompatible>
                <semanticVersionLevel>MINOR</semanticVersionLevel>
              </overrideCompatibilityChangeParameter>
            </overrideCompatibilityChangeParameters>
            <excludes>
              <exclude>*.internal</exclude>
              <!-- Breaks that are meant. Each has its upgrade step in CHANGELOG.md. -->
              <exclude>io.github.ulda4j.jetty.Admission$Accepted#Admission$Accepted(java.security.Principal,java.time.Instant)</exclude>
              <exclude>io.github.ulda4j.jetty.Admission$Refused#Admission$Refused(java.lang.String)</exclude>
              <!-- New methods of interfaces that are sealed, or that users are told not to implement. -->
              <exclude>io.github.ulda4j.Access#isRecheck()</exclude>
              <exclude>io.github.ulda4j.Access#connectionId()</exclude>
              <exclude>io.github.ulda4j.AuditListener$Event#command()</exclude>
              <exclude>io.github.ulda4j.AuditListener$Event#reason()</exclude>
              <exclude>io.github.ulda4j.AuditListener$Event#limit()</exclude>
              <exclude>io.github.ulda4j.ProofVerifier$Candidate#connectionId()</exclude>
              <exclude>io.github.ulda4j.jetty.Handshake#connectionId()</exclude>
              <exclude>io.github.ulda4j.storage.Mutation#author()</exclude>
              <exclude>io.github.ulda4j.storage.Mutation#principal()</exclude>
              <!-- These were visible only for the server's own subclass, and for the JDBC driver. -->
              <exclude>io.github.ulda4j.admin.Administration#commit(java.util.List)</exclude>
              <exclude>io.github.ulda4j.postgres.AbortableSockets$Factory</exclude>
              <exclude>io.github.ulda4j.postgres.TlsSockets$Factory</exclude>
            </excludes>
          </parameter>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
