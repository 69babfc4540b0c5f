<?xml version="1.0" encoding="UTF-8"?>
<!-- Builds the library, the metering example, the benchmarks and the jcstress tests together, so that none has to be installed. -->
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>dev.upsum</groupId>
  <artifactId>upsum-reactor</artifactId>
  <version>0.2.0</version>
  <packaging>pom</packaging>

  <modules>
    <module>..</module>
    <module>../examples/metering</module>
    <module>../benchmarks</module>
    <module>stress</module>
  </modules>
</project>
