/** Spring Boot's auto-configuration of the server. Its API is the properties and the beans. */
@NullMarked
package io.github.ulda4j.spring.internal;

import org.jspecify.annotations.NullMarked;
