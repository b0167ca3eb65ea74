/** A Spring Boot application that gets its server from the starter. */
@NullMarked
package io.github.ulda4j.examples.spring;

import org.jspecify.annotations.NullMarked;
