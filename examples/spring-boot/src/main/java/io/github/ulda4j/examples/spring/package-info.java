/** A shared vault for teams, on Spring Boot and the starter. */
@NullMarked
package io.github.ulda4j.examples.spring;

import org.jspecify.annotations.NullMarked;
