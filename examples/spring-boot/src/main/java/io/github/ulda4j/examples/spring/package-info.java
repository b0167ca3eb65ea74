/** A Spring Boot application that mounts the server in its Jetty. */
@NullMarked
package io.github.ulda4j.examples.spring;

import org.jspecify.annotations.NullMarked;
