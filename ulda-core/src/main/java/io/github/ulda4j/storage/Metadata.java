package io.github.ulda4j.storage;

import org.jspecify.annotations.Nullable;

/**
 * What storage with {@linkplain StorageAdapter#ownership() ownership} tells of each record.
 *
 * @param owner its owner, if it has one
 * @param size its payload's length
 */
public record Metadata(@Nullable String owner, long size) {}
