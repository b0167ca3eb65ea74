/**
 * Where records are kept: the {@link io.github.ulda4j.storage.StorageAdapter} plugin interface, its
 * optional capabilities, and an in-memory implementation.
 */
@NullMarked
package io.github.ulda4j.storage;

import org.jspecify.annotations.NullMarked;
