<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- The same program on fastutil-core. The dependencies are, line for line, those in docs/packaging.md. -->
  <parent>
    <groupId>consumer</groupId>
    <artifactId>consumer</artifactId>
    <version>1</version>
  </parent>
  <artifactId>small</artifactId>

  <dependencies>
    <dependency>
      <groupId>dev.upsum</groupId>
      <artifactId>upsum</artifactId>
      <version>${upsum.version}</version>
      <exclusions>
        <exclusion>
          <groupId>it.unimi.dsi</groupId>
          <artifactId>fastutil</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>it.unimi.dsi</groupId>
      <artifactId>fastutil-core</artifactId>
      <version>8.5.18</version>
    </dependency>
  </dependencies>

  <build>
    <sourceDirectory>../app/src/main/java</sourceDirectory>
  </build>
</project>
