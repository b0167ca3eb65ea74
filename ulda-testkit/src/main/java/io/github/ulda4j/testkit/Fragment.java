package io.github.ulda4j.testkit;

/**
 * A piece of a large record.
 *
 * @param entry the record's ID and witness, with this piece as the payload
 * @param total the length of the whole payload
 * @param offset where in it this piece begins
 */
public record Fragment(Entry entry, long total, long offset) {}
