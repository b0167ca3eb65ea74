/**
 * Tools for testing a server, its plugins and the application around it: contracts for storage, a
 * JUnit extension that runs a server, a client, witness chains and fault injection.
 */
@NullMarked
package io.github.ulda4j.testkit;

import org.jspecify.annotations.NullMarked;
