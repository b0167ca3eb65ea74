package io.github.ulda4j.storage;

/**
 * What one owner stores.
 *
 * @param owner the owner's name
 * @param records how many records it has
 * @param bytes the sum of their payloads' lengths
 */
public record OwnerUsage(String owner, long records, long bytes) {}
